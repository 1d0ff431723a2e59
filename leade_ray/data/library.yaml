# The requirements that a campaign uses when it is given none. The words are explained in docs/requirements.md.

- id: LIB-01
  name: lead car brakes hard
  tags: [following]
  road: straight
  ego: follow_lane
  participants:
    - {type: car, position: front, behaviours: [brake]}

- id: LIB-02
  name: lead truck stops on a curve
  tags: [following]
  road: curve
  ego: follow_lane
  participants:
    - {type: truck, position: front, behaviours: [stop]}

- id: LIB-03
  name: car cuts in from the left and brakes
  tags: [cut-in]
  road: straight
  ego: follow_lane
  participants:
    - {type: car, position: left_front, behaviours: [cut_in, brake]}

- id: LIB-04
  name: motorcycle cuts in from behind on the right
  tags: [cut-in, vulnerable]
  road: straight
  ego: follow_lane
  participants:
    - {type: motorcycle, position: right_rear, behaviours: [cut_in]}

- id: LIB-05
  name: cut-out reveals a parked car
  tags: [occlusion]
  road: straight
  ego: follow_lane
  participants:
    - {type: car, position: front, behaviours: [cut_out], gap_m: [15, 30]}
    - {type: car, position: front, behaviours: [stand], gap_m: [60, 90]}

- id: LIB-06
  name: leader slows as a car comes up on the left
  tags: [passing]
  road: straight
  ego: follow_lane
  participants:
    - {type: car, position: front, behaviours: [stop]}
    - {type: car, position: left_rear, behaviours: [follow_lane]}

- id: LIB-07
  name: both lanes blocked in turn
  tags: [passing]
  road: straight
  ego: follow_lane
  participants:
    - {type: car, position: front, behaviours: [stand], gap_m: [30, 45]}
    - {type: obstacle, position: front, behaviours: [stand], gap_m: [70, 90]}
    - {type: truck, position: left_front, behaviours: [stop]}

- id: LIB-08
  name: pedestrian crosses in front of a braking bus
  tags: [occlusion, vulnerable]
  road: straight
  ego: follow_lane
  participants:
    - {type: bus, position: right_front, behaviours: [brake]}
    - {type: pedestrian, position: right_front, behaviours: [walk_across]}

- id: LIB-09
  name: two slow trucks side by side
  tags: [passing]
  road: straight
  ego: follow_lane
  participants:
    - {type: truck, position: front, behaviours: [follow_lane], speed_mps: [1, 4]}
    - {type: truck, position: left_front, behaviours: [follow_lane], speed_mps: [1, 4]}

- id: LIB-10
  name: crawling leader
  tags: [passing]
  road: straight
  ego: follow_lane
  participants:
    - {type: car, position: front, behaviours: [follow_lane], speed_mps: [0.3, 1]}

- id: LIB-11
  name: left lane change with a car closing from behind
  tags: [lane-change]
  road: straight
  ego: change_left
  participants:
    - {type: car, position: left_rear, behaviours: [follow_lane]}
    - {type: truck, position: front, behaviours: [brake]}

- id: LIB-12
  name: right lane change as the leader moves over too
  tags: [lane-change]
  road: straight
  ego: change_right
  participants:
    - {type: car, position: front, behaviours: [change_right]}
    - {type: motorcycle, position: right_rear, behaviours: [follow_lane]}

- id: LIB-13
  name: debris in fog with a car close behind
  tags: [obstacle]
  road: straight
  ego: follow_lane
  participants:
    - {type: obstacle, position: front, behaviours: [stand]}
    - {type: car, position: behind, behaviours: [change_left]}
  environment: {weather: fog}

- id: LIB-14
  name: oncoming car swerves over on a curve
  tags: [oncoming]
  road: curve
  ego: follow_lane
  participants:
    - {type: car, position: opposite, behaviours: [wrong_way]}

- id: LIB-15
  name: cyclist ahead and a walker at the kerb at dusk
  tags: [vulnerable]
  road: straight
  ego: follow_lane
  participants:
    - {type: bicycle, position: front, behaviours: [follow_lane]}
    - {type: pedestrian, position: right_front, behaviours: [walk_along]}
    - {type: car, position: opposite, behaviours: [follow_lane]}
  environment: {time: dusk}

- id: LIB-16
  name: pedestrian crosses from the left at night
  tags: [vulnerable]
  road: straight
  ego: follow_lane
  participants:
    - {type: pedestrian, position: left_front, behaviours: [walk_across]}
  environment: {time: night}

- id: LIB-17
  name: lead car stops in snow
  tags: [following]
  road: straight
  ego: follow_lane
  participants:
    - {type: car, position: front, behaviours: [stop]}
  environment: {weather: snow}

- id: LIB-18
  name: right turn with two cars from the left
  tags: [junction]
  road: intersection
  ego: turn_right
  participants:
    - {type: car, position: left_arm, behaviours: [cross]}
    - {type: car, position: left_arm, behaviours: [cross]}

- id: LIB-19
  name: crossing as one of two cars from the left turns
  tags: [junction]
  road: intersection
  ego: cross
  participants:
    - {type: car, position: left_arm, behaviours: [cross]}
    - {type: car, position: left_arm, behaviours: [turn_left]}

- id: LIB-20
  name: left turn against a left-turner from the left
  tags: [junction]
  road: t_junction
  ego: turn_left
  participants:
    - {type: car, position: left_arm, behaviours: [turn_left]}

- id: LIB-21
  name: crossing car stops in the exit lane
  tags: [junction]
  road: intersection
  ego: turn_right
  participants:
    - {type: car, position: left_arm, behaviours: [cross, stop]}

- id: LIB-22
  name: left turn across two oncoming cars
  tags: [junction, oncoming]
  road: intersection
  control: signal
  ego: turn_left
  participants:
    - {type: car, position: opposite, behaviours: [cross]}
    - {type: car, position: opposite, behaviours: [cross]}

- id: LIB-23
  name: right turn beside a truck
  tags: [junction]
  road: intersection
  ego: turn_right
  participants:
    - {type: truck, position: right_arm, behaviours: [turn_left]}

- id: LIB-24
  name: leader brakes for an oncoming left-turner
  tags: [junction, oncoming]
  road: intersection
  ego: cross
  participants:
    - {type: car, position: opposite, behaviours: [turn_left]}
    - {type: car, position: front, behaviours: [cross, brake]}

- id: LIB-25
  name: left turn across a truck and a pedestrian in rain
  tags: [junction, vulnerable]
  road: intersection
  ego: turn_left
  participants:
    - {type: truck, position: opposite, behaviours: [cross]}
    - {type: pedestrian, position: left_arm, behaviours: [walk_across]}
  environment: {weather: rain}

- id: LIB-26
  name: pulling out from a stop sign
  tags: [junction, vulnerable]
  road: t_junction
  control: stop_sign
  ego: turn_left
  participants:
    - {type: motorcycle, position: right_arm, behaviours: [cross]}
    - {type: bicycle, position: left_arm, behaviours: [cross]}

- id: LIB-27
  name: bus pulls out of a side road
  tags: [junction]
  road: t_junction
  control: none
  ego: cross
  participants:
    - {type: bus, position: right_arm, behaviours: [turn_right]}

- id: LIB-28
  name: right turn across a pedestrian in daylight
  tags: [junction, vulnerable]
  road: t_junction
  ego: turn_right
  participants:
    - {type: pedestrian, position: right_arm, behaviours: [walk_across]}
  environment: {weather: clear, time: day}

- id: LIB-29
  name: u-turn with oncoming traffic
  tags: [junction, oncoming]
  road: intersection
  ego: u_turn
  participants:
    - {type: car, position: opposite, behaviours: [cross]}

- id: LIB-30
  name: oncoming car makes a u-turn
  tags: [junction, oncoming]
  road: intersection
  ego: cross
  participants:
    - {type: car, position: opposite, behaviours: [u_turn]}

- id: LIB-31
  name: entering a roundabout
  tags: [junction]
  road: roundabout
  ego: cross
  participants:
    - {type: car, position: left_arm, behaviours: [cross]}

- id: LIB-32
  name: truck joins from a ramp
  tags: [merge]
  road: merge
  ego: follow_lane
  participants:
    - {type: truck, position: right_arm, behaviours: [follow_lane]}
