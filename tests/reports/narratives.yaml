# Invented narratives in the styles of police, NHTSA and operators' reports, with model-written labels.
# hit: striker, its side, victim, its side; a side in brackets is a default. A party lists its heading (or -) and those
# of its actions that are more than following the lane.
- text: >-
    Unit 1 was traveling northbound on Elm St. in the right lane. Unit 2 was stopped at a red light at Oak Ave. Unit 1
    failed to control speed and struck Unit 2 in the rear. It was raining.
  hit: V1 (front) V2 rear
  setting: {road: intersection, control: signal, weather: rain}
  parties: {V1: north, V2: "- stop"}
- text: >-
    UNIT #1 WAS EB ON MAIN ST. UNIT #2 WAS WB ON MAIN ST AND MADE A LEFT TURN AT THE INTERSECTION IN FRONT OF UNIT #1.
    THE FRONT OF UNIT #1 STRUCK THE PASSENGER SIDE OF UNIT #2.
  hit: V1 front V2 right
  setting: {road: intersection}
  parties: {V1: east, V2: west turn_left}
- text: >-
    V-1 was S/B in the #2 lane of a straight four-lane road, posted 35 mph. V-2 was S/B in the #1 lane. V-1 changed
    lanes to the right and its right side sideswiped the left side of V-2.
  hit: V1 right V2 left
  setting: {road: straight, speed_limit_mps: 15.65, lane_count: 4}
  parties: {V1: south change_right, V2: south}
- text: >-
    At night on an unlit two-lane road, a Ford Focus heading east crossed the centerline in a curve and collided head-on
    with a westbound Toyota Tacoma.
  hit: V1 front V2 front
  setting: {road: curve, light: dark}
  parties: {V1: east wrong_way, V2: west}
- text: >-
    Veh. 1 was going west on Pine Rd in dense fog. A pedestrian ran into the street from the right and was struck by the
    front of Veh. 1.
  hit: V1 front V2 (left)
  setting: {weather: fog}
  parties: {V1: west, V2: "- walk_across"}
- text: >-
    Driver 1 stated that she was heading south and making a U-turn when Vehicle 2, which was heading north, hit the right
    side of her vehicle. The road was straight and dry.
  hit: V2 (front) V1 right
  setting: {road: straight, surface: dry}
  parties: {V1: south u_turn, V2: north}
- text: >-
    Vehicle 1, a 2015 Honda Fit, was exiting a private driveway and turning right onto the eastbound lane. Vehicle 2, a
    transit bus, was traveling east. The bus struck the Honda on its left side.
  hit: V2 (front) V1 left
  parties: {V1: "- enter_road turn_right", V2: east}
- text: >-
    Vehicle 1 was traveling north on an icy road when it ran off the right side of the road and struck a utility pole
    with its front.
  hit: V1 front V2 (rear)
  setting: {surface: snow}
  parties: {V1: north leave_road, V2: "- parked"}
- text: >-
    Units 2 and 3 were stopped in traffic, facing west. Unit 1, also westbound, rear-ended Unit 2, pushing it into Unit 3.
  hit: V1 front V2 rear
  parties: {V1: west, V2: west stop, V3: "- stop"}
- text: >-
    A Nimbus autonomous vehicle ("Nimbus AV"), operating in driverless mode, was traveling westbound on 5th Street and
    slowed to yield to a pedestrian at the intersection with Lake Avenue. Shortly thereafter, a white Kia Soul behind it
    made contact with the rear bumper of the Nimbus AV.
  hit: V2 (front) V1 rear
  setting: {road: intersection}
  parties: {V1: west brake}
- text: >-
    The AV was proceeding straight through a four-way intersection on a green light when its left rear door was struck
    by an SUV that ran the red light. It was dusk.
  hit: V2 (front) V1 left
  setting: {road: intersection, control: signal, light: dusk}
  parties: {V1: "- cross", V2: "- cross"}
- text: >-
    Car A was turning right at a T-junction from the northbound lane when it hit a cyclist who was riding north in the
    bike lane.
  hit: V1 (right) V2 (left)
  setting: {road: t_junction}
  parties: {V1: north turn_right, V2: north}
- text: >-
    Vehicle one was eastbound and had the green light. Vehicle two was southbound and disregarded the red signal. The
    two vehicles collided in the intersection. Vehicle one sustained damage to its left side. Vehicle two sustained
    front end damage.
  hit: V2 front V1 left
  parties: {V1: east, V2: south cross}
- text: >-
    V1 and V2 were traveling south, with V2 ahead of V1. V2 braked for a dog. V1 could not stop in time and its front
    bumper contacted V2's rear bumper. There was no rain and the speed limit was 50 km/h.
  hit: V1 front V2 rear
  setting: {speed_limit_mps: 13.89}
  parties: {V1: south, V2: south brake}
- text: >-
    A man was walking north along the edge of the road after dark. A northbound pickup truck struck him from behind.
  hit: V2 (front) V1 rear
  setting: {light: dark}
  parties: {V1: north walk_along, V2: north}
- text: >-
    Unit 2 was legally parked along the right curb, facing east. Unit 1, a Freightliner box truck, was traveling east,
    drifted to the right, and sideswiped the driver's side of Unit 2.
  hit: V1 (right) V2 left
  parties: {V1: east leave_road, V2: east parked}
- text: >-
    V2 was stopped at the stop sign on the northbound approach and then pulled into the intersection to turn left. V1,
    eastbound with no stop sign, was unable to avoid striking the left side of V2.
  hit: V1 (front) V2 left
  setting: {road: intersection, control: stop_sign}
  parties: {V1: east, V2: north stop turn_left}
- text: >-
    Our test vehicle was traveling in the left lane of the highway at 55 mph. A motorcycle in the lane to its right
    merged left and clipped the right front fender of the test vehicle.
  hit: V2 (left) V1 right
  parties: {V2: "- change_left"}
- text: >-
    The northbound Vehicle 1 was struck on the right side by the westbound Vehicle 2 in a four-way intersection. After
    the impact Vehicle 1 spun, left the road and hit a fence.
  hit: V2 (front) V1 right
  parties: {V1: north, V2: west}
- text: >-
    Vehicle 1 was westbound and slowing to turn left into a driveway. Vehicle 2 was following Vehicle 1 too closely and
    ran into the back of it. The roadway was wet.
  hit: V2 (front) V1 rear
  setting: {surface: wet}
  parties: {V1: west brake, V2: west}
- text: >-
    Vehicle #1 was northbound in the left lane and Vehicle #2 was southbound on a snowy two-lane highway. Vehicle #2 lost
    control, rotated clockwise and slid into the northbound lane. Vehicle #1's front struck the left side of Vehicle #2.
  hit: V1 front V2 left
  parties: {V1: north, V2: south skid wrong_way}
- text: >-
    While the shuttle was stationary at a stop sign, a Dodge Ram approached from behind and bumped its rear. The shuttle
    was in autonomous mode.
  hit: V2 (front) V1 rear
  parties: {V1: "- stop"}
- text: >-
    MV1 was entering the roundabout heading north. MV2 was heading east through the roundabout. MV1 failed to yield and
    its front hit MV2 on the right side.
  hit: V1 front V2 right
  setting: {road: roundabout}
- text: >-
    Vehicle 2 was traveling east when it was T-boned on the driver's side by Vehicle 1, a southbound Jeep, which had run
    the stop sign.
  hit: V1 front V2 left
  parties: {V1: south cross, V2: east}
- text: >-
    Vehicle 1 pulled out from the curb heading south. Vehicle 2 was heading south in the curb lane. The right front corner
    of Vehicle 2 came into contact with the left side of Vehicle 1.
  hit: V2 front V1 left
  parties: {V1: south enter_road, V2: south}
- text: Our car was stationary in a queue before dawn. The other car crept forward, causing a light rear-end collision.
  hit: V2 front V1 rear
  setting: {light: dark}
- text: >-
    V1 was heading north and turning right after stopping at a stop sign. The front of V2, which was heading east,
    struck the left side of V1.
  hit: V2 front V1 left
  parties: {V1: north stop turn_right, V2: east}
- {text: There was a crash on the bypass yesterday., out: not who struck whom}
- {text: 一辆轿车追尾前车。, out: only English}
- {text: Vehicle 1 was backing out of a parking space and struck Vehicle 2., out: reversing}
- {text: A sedan was parallel parking when it scraped the side of a van., out: parking}
- {text: Unit 1 swerved to avoid hitting Unit 2. There was no contact and no crash., out: no crash}
- {text: The committee met on Tuesday and approved the budget., out: no crash}
- {text: "Vehicle 1 left the road, overturned and came to rest on its roof.", out: no second party}
