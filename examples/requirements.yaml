# yaml-language-server: $schema=../docs/requirement.schema.json
- id: YAML-1
  name: left turn across a truck
  road: intersection
  ego: turn_left
  participants:
    - {type: truck, position: opposite, behaviours: [cross]}
    - {type: pedestrian, position: left_arm, behaviours: [walk_across]}
  environment: {weather: rain, time: night}

- id: YAML-2
  name: cut-in and hard braking
  tags: [cut-in, braking]
  road: straight
  ego: follow_lane
  ego_speed_mps: [10, 14]
  participants:
    - type: car
      position: left_front
      behaviours: [cut_in, brake]
      gap_m: [10, 25]
      decel_mps2: 5.5
  criteria: {min_clearance_m: 0.5}
