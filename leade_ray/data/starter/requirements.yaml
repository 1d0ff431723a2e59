# Each entry says what must be in a scenario. The search chooses the place, speeds, gaps and timing.

- name: left turn across a truck
  road: intersection            # straight, curve, intersection, t_junction, roundabout, merge
  ego: turn_left                # follow_lane, change_left, change_right, cross, turn_left, turn_right, u_turn
  participants:                 # car, truck, bus, motorcycle, bicycle, pedestrian, obstacle
    - {type: truck, position: opposite, behaviours: [cross]}
    - {type: pedestrian, position: left_arm, behaviours: [walk_across]}
  environment: {weather: rain, time: night}

- name: cut-in and hard braking
  road: straight
  ego: follow_lane
  ego_speed_mps: [8, 14]        # a range to search, or one value
  participants:
    - {type: car, position: left_front, behaviours: [cut_in, brake]}
