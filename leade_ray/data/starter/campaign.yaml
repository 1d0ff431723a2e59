# Run it with `leade run campaign.yaml`. Paths are relative to this file.

# map: maps/my_town.xodr        # OpenDRIVE, or an Apollo map; left out, the built-in town
requirements: requirements.yaml # also CSV, Excel, JSON or plain sentences

driver: driver.py:MyDriver      # or reference, idm, fiss, apollo, grpc://HOST:PORT, module:Class
driver_options:
  headway_s: 1.5                # goes to MyDriver(...)
  perception: ground_truth      # or sensed: limited by range, weather, occlusion and latency

# vehicle: {length_m: 4.7, width_m: 1.9, wheelbase_m: 2.8, actuator_delay_s: 0.1}

budget: 2000                    # scenarios; or `time: 10m`
seed: 0
# out: runs/first               # left out, a fresh folder in runs/; the same campaign there continues
