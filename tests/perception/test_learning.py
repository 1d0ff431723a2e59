def test_training_from_nothing_learns_its_frames(leade, kitti):
    assert leade("train", kitti, "--out", "m.npz", "--steps", 150, "--frames", 1, "--json").json["frames"] == 1
    result = leade(
        "lidar", kitti, "--out", "s", "--frames", 1, "--detector", "m.npz", "--operator", "mirror", "--json"
    ).json
    assert result["totals"][0]["classes"]["car"]["ap_before"] > 0.2
    assert "--model" in leade("retrain", "s", "--out", "n.npz").err


def test_retraining_on_snow_helps_in_snow_on_other_scenes(leade, campaign):
    leade("lidar", campaign, "--frames", 24, "--detector", "bev", "--operator", "snow=2,6", "--out", "s")
    result = leade("retrain", "s", "--out", "m.npz", "--steps", 100, "--json").json
    assert result["held_out_scenes"] and not set(result["held_out_scenes"]) & set(result["training_scenes"])
    before, control, after = (result[name]["totals"][0] for name in ("before", "control", "after"))
    assert after["ap_after"] > max(before["ap_after"], control["ap_after"])
    scenarios = [word for scene in result["held_out_scenes"] for word in ("--scenario", scene)]
    again = leade(
        "lidar", campaign, *scenarios, "--detector", "m.npz", "--operator", "snow=2,6", "--out", "t", "--json"
    ).json
    assert again["totals"][0]["ap_after"] == after["ap_after"]


def test_retraining_through_feature_fusion(leade, campaign):
    leade(
        "v2x",
        campaign,
        "--frames",
        8,
        "--fusion",
        "feature",
        "--operator",
        "global_loss=0.8",
        "--budget",
        8,
        "--out",
        "s",
    )
    ran = leade("retrain", "s", "--out", "m.npz", "--steps", 3)
    assert ran.code == 0 and all(
        word in ran.out for word in ("before", "tuned on clean frames", "retrained", "feature")
    )


def test_retraining_refuses_what_it_cannot_use(leade, own_kitti, campaign):
    assert "leade lidar or leade v2x" in leade("retrain", campaign, "--out", "m.npz").err
    leade("lidar", own_kitti, "--out", "s", "--operator", "mirror")
    assert "ending in .npz" in leade("retrain", "s", "--out", "model").err
    (own_kitti / "label_2/000003.txt").write_text("")
    assert "have changed since" in leade("retrain", "s", "--out", "m.npz").err
