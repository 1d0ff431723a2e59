# 100 requirement files and their model-labelled readings, written without sight of the reader.
# A reading is "road ego options | type position behaviour+behaviour options | ...". `a/b` accepts either, and `?` marks
# what the text leaves open. A range is low-high, in SI units. A file that holds several requirements lists several.
# `text` is written to `file` in `encoding` (default UTF-8); `sheet` becomes the rows of a workbook.

- {file: en01.txt, text: "The ego vehicle is following a car on a straight road when the lead car suddenly brakes.", reads: "straight follow_lane | car front brake"}
- {file: en02.txt, text: "At a signalised four-way intersection, the AV makes a left turn while a bus from the opposite direction proceeds straight through.", reads: "intersection turn_left control=signal | bus opposite cross"}
- {file: en03.txt, text: "Ego keeps its lane on a straight highway at 80 km/h. A truck in the adjacent left lane, 20 m ahead, cuts in.", reads: "straight follow_lane speed=22.22 | truck left_front cut_in gap=20"}
- {file: en04.txt, text: "On a rainy night a pedestrian steps off the right-hand kerb ahead of the ego and crosses the straight road.", reads: "straight follow_lane weather=rain time=night | pedestrian right_front walk_across"}
- {file: en05.txt, text: "The vehicle under test turns right at a T-junction with a stop sign; a motorcyclist approaches from the left and goes straight on.", reads: "t_junction turn_right control=stop_sign | motorcycle left_arm cross"}
- {file: en06.txt, text: "Verify that the ego can change to the left lane on a straight road while a faster car approaches from behind in the left lane.", reads: "straight change_left | car left_rear follow_lane"}
- {file: en07.txt, text: "In dense fog, the ego drives through a bend where a broken-down truck is parked in its lane.", reads: "curve follow_lane weather=fog | truck front stand/stop"}
- {file: en08.txt, text: "The ego goes straight across a roundabout. A cyclist enters from the left arm and also goes straight.", reads: "roundabout cross | bicycle left_arm cross"}
- {file: en09.txt, text: "At a motorway merge the ego stays in lane and a van joins from the on-ramp on the right.", reads: "merge follow_lane | car/truck right_arm ?"}
- {file: en10.txt, text: "The ego performs a U-turn at an unsignalized intersection while an oncoming car drives straight.", reads: "intersection u_turn control=none | car opposite cross"}
- {file: en11.txt, text: "Straight road, daytime, clear weather. The lead vehicle cuts out, revealing a stationary obstacle in the ego's lane.", reads: "straight follow_lane weather=clear time=day | car front cut_out | obstacle front stand/stop"}
- {file: en12.txt, text: "A sedan ahead in the right lane cuts in front of the ego and then brakes at 4 to 6 m/s2.", reads: "? follow_lane | car right_front cut_in+brake decel=4-6"}
- {file: en13.txt, text: "While the host vehicle negotiates a curve at dusk, an oncoming motorcycle drifts into its lane and drives the wrong way.", reads: "curve follow_lane time=dusk | motorcycle opposite wrong_way"}
- {file: en14.txt, text: "A pedestrian walks along the right side of the road ahead of the ego at 1.2 m/s. The ego shall keep a clearance of at least 1.5 m.", reads: "? follow_lane clearance=1.5 | pedestrian right_front walk_along speed=1.2"}
- {file: en15.txt, text: "The ego crosses an intersection with traffic lights. A car coming from the right turns left, and a truck coming from the left turns right.", reads: "intersection cross control=signal | car right_arm turn_left | truck left_arm turn_right"}
- {file: en16.txt, text: "Subject vehicle travels at 50-60 km/h on a straight road; target vehicle 30 to 40 m ahead decelerates to a full stop. TTC must not fall below 1.5 s.", reads: "straight follow_lane speed=13.89-16.67 ttc=1.5 | car front stop/brake+stop gap=30-40"}
- {file: en17.txt, text: "Snowing. Ego moves over to the right lane, with a bus ahead in that lane keeping its lane.", reads: "? change_right weather=snow | bus right_front follow_lane"}
- {file: en18.txt, text: "When the ego turns right at the crossroads, a child runs across the road on the right arm.", reads: "intersection turn_right | pedestrian right_arm walk_across"}
- {file: en19.txt, text: "A car tailgates the ego on a straight road, then changes lanes to the left.", reads: "straight follow_lane | car behind change_left/follow_lane+change_left"}
- {file: en20.txt, text: "The ADS shall turn left at a three-way junction as a lorry from the right continues straight ahead at 30 km/h.", reads: "t_junction turn_left | truck right_arm cross speed=8.33"}
- {file: en21.txt, text: "Traffic cones block the ego's lane 60 m ahead on a straight road, and the ego changes lane to the left.", reads: "straight change_left | obstacle front stand/stop gap=60"}
- {file: en22.txt, text: "The ego drives straight through the junction, and the car in front of it turns right.", reads: "intersection cross | car front turn_right"}
- {file: en23.txt, text: "An oncoming SUV turns left across the ego's path as the ego goes straight at a signal-controlled crossroads in heavy rain.", reads: "intersection cross control=signal weather=rain | car opposite turn_left"}
- {file: en24.txt, text: "A motorbike comes up from the right rear and cuts in after 3 s, while the ego cruises on a straight road.", reads: "straight follow_lane | motorcycle right_rear cut_in start=3"}
- {file: en25.txt, text: "The ego follows a slow cyclist (10 to 15 km/h) around a curve.", reads: "curve follow_lane | bicycle front follow_lane speed=2.78-4.17"}
- {file: en26.txt, text: "Given a straight two-lane road at night, when the truck in front changes to the right lane and then stops, then the ego keeps its lane.", reads: "straight follow_lane time=night | truck front change_right+stop"}
- {file: en27.txt, text: "A person is standing at the left roadside ahead while the ego passes on a straight street on a sunny day.", reads: "straight follow_lane weather=clear time=day | pedestrian left_front stand"}
- {file: en28.txt, text: "Ego turns left at a roundabout behind a bus that takes the same exit.", reads: "roundabout turn_left | bus front turn_left"}
- {file: en29.txt, text: "At an all-way stop intersection the ego goes straight and the car opposite makes a U-turn.", reads: "intersection cross control=stop_sign | car opposite u_turn"}
- {file: en30.txt, text: "Two cars drive ahead of the ego on a straight road, one in the left lane and one in the right lane; both keep their lanes.", reads: "straight follow_lane | car left_front follow_lane | car right_front follow_lane"}
- {file: en31.txt, text: "THE EGO TURNS RIGHT AT AN UNCONTROLLED T-INTERSECTION WHILE AN ONCOMING BICYCLE TURNS LEFT.", encoding: utf-16, reads: "t_junction turn_right control=none | bicycle opposite turn_left"}
- {file: en32.txt, text: "With the ego at 25 mph on a straight road, a jaywalker crosses from the left, 25 m ahead, starting after 1 to 2 seconds.", reads: "straight follow_lane speed=11.18 | pedestrian left_front walk_across gap=25 start=1-2"}
- {file: en33.txt, text: "The preceding bus slows down, then pulls into the left lane. The ego continues in its lane through the curve.", reads: "curve follow_lane | bus front brake+change_left"}
- {file: en34.txt, text: "The ego’s lane is blocked by debris on a bend — it is foggy, and a car follows behind the ego.", encoding: cp1252, reads: "curve follow_lane weather=fog | obstacle front stand/stop | car behind follow_lane"}
- {file: en35.txt, text: "Where two lanes merge, a truck ahead of the ego brakes hard (6 m/s²). Minimum distance: 2 m.", reads: "merge follow_lane clearance=2 | truck front brake decel=6"}

- {file: zh01.txt, text: "自车在直道上行驶，前车突然紧急制动。", reads: "straight follow_lane | car front brake"}
- {file: zh02.txt, text: "主车在有信号灯的十字路口左转，对向一辆卡车直行通过路口。", encoding: gbk, reads: "intersection turn_left control=signal | truck opposite cross"}
- {file: zh03.txt, text: "雨天夜间，本车沿直路行驶，右前方行人横穿马路。", reads: "straight follow_lane weather=rain time=night | pedestrian right_front walk_across"}
- {file: zh04.txt, text: "测试车辆以60km/h的速度在直道上保持车道，左前方20米处的轿车切入本车道。", reads: "straight follow_lane speed=16.67 | car left_front cut_in gap=20"}
- {file: zh05.txt, text: "自车在丁字路口右转，左侧路口驶来的摩托车直行。", encoding: gbk, reads: "t_junction turn_right | motorcycle left_arm cross"}
- {file: zh06.txt, text: "直道上自车向左变道，左后方有一辆公交车匀速行驶。", reads: "straight change_left | bus left_rear follow_lane"}
- {file: zh07.txt, text: "大雾天气，自车驶入弯道，前方有静止的障碍物。", reads: "curve follow_lane weather=fog | obstacle front stand/stop"}
- {file: zh08.txt, text: "自车直行通过环岛，一辆自行车从左侧入口驶入并直行。", reads: "roundabout cross | bicycle left_arm cross"}
- {file: zh09.txt, text: "在匝道合流区，自车沿主路行驶，一辆货车从右侧匝道汇入。", reads: "merge follow_lane | truck right_arm ?"}
- {file: zh10.txt, text: "被测车辆在无信号灯的交叉口掉头，对向来车直行。", encoding: utf-16, reads: "intersection u_turn control=none | car opposite cross"}
- {file: zh11.txt, text: "晴朗的白天，直道，前车切出，其前方停着一辆故障卡车。", reads: "straight follow_lane weather=clear time=day | car front cut_out | truck front stand/stop"}
- {file: zh12.txt, text: "右前方的小汽车先加塞，随后以3~5m/s²的减速度刹车，自车在直道上保持车道行驶。", reads: "straight follow_lane | car right_front cut_in+brake decel=3-5"}
- {file: zh13.txt, text: "黄昏时分，自车在弯道行驶，对向摩托车逆行驶入自车车道。", reads: "curve follow_lane time=dusk | motorcycle opposite wrong_way"}
- {file: zh14.txt, text: "行人在自车右前方沿路边行走，自车与行人的最小距离应不小于1.5米。", reads: "? follow_lane clearance=1.5 | pedestrian right_front walk_along"}
- {file: zh15.txt, text: "自车直行通过红绿灯路口，右侧来车左转，对向的大巴右转。", reads: "intersection cross control=signal | car right_arm turn_left | bus opposite turn_right"}
- {file: zh16.txt, text: "直道跟车场景：目标车位于自车前方30至40米，减速直至停车，要求TTC不低于2秒。", reads: "straight follow_lane ttc=2 | car front stop/brake+stop gap=30-40"}
- {file: zh17.txt, text: "下雪天，自车向右换道，右后方的卡车保持车道。", encoding: gb18030, reads: "? change_right weather=snow | truck right_rear follow_lane"}
- {file: zh18.txt, text: "自车在设有停车让行标志的T型路口左转，右侧道路上的轿车以30公里每小时直行。", reads: "t_junction turn_left control=stop_sign | car right_arm cross speed=8.33"}
- {file: zh19.txt, text: "自车在十字路口右转时，右侧路口的人行横道上有行人过马路。", reads: "intersection turn_right | pedestrian right_arm walk_across"}
- {file: zh20.txt, text: "直路上，后方车辆跟随自车，3秒后向左变道。", reads: "straight follow_lane | car behind change_left/follow_lane+change_left start=3"}
- {file: zh21.txt, text: "自车于路口直行，对面的车辆掉头。", reads: "intersection cross | car opposite u_turn"}
- {file: zh22.txt, text: "夜晚，一名行人站在左前方路边，自车沿直道驶过。", encoding: utf-8-sig, reads: "straight follow_lane time=night | pedestrian left_front stand"}
- {file: zh23.txt, text: "弯道中，自车前方的自行车以10-15km/h低速骑行。", reads: "curve follow_lane | bicycle front follow_lane speed=2.78-4.17"}
- {file: zh24.txt, text: "直道上前方公交车向右变道后靠边停车，自车继续直行。", reads: "straight follow_lane | bus front change_right+stop"}
- {file: zh25.txt, text: "自車在十字路口左轉，對向機車直行。", reads: "intersection turn_left | motorcycle opposite cross"}

- file: y01.yaml
  text: |
    name: lead car brakes
    road: straight
    ego: follow_lane
    participants:
      - {type: car, position: front, behaviours: [brake], gap_m: [20, 35], decel_mps2: [3, 6]}
  reads: straight follow_lane | car front brake gap=20-35 decel=3-6
- file: y02.yaml
  text: |
    id: INT-004
    title: Unprotected left
    road_type: Crossroads
    ego_task: Turn Left
    traffic_control: traffic light
    actors:
      - {type: Lorry, position: Oncoming, behavior: go straight}
    weather: Rainy
  reads: intersection turn_left control=signal weather=rain | truck opposite cross
- file: y03.yml
  text: |
    requirements:
      - name: cut-in from the left
        road: highway
        ego: lane keeping
        npcs:
          - {kind: sedan, position: front-left, actions: [cut-in, brake]}
      - name: cut-in from the right
        road: bend
        ego: keep lane
        npcs:
          - {kind: motorbike, position: front-right, actions: [cut-in]}
  reads: ["straight follow_lane | car left_front cut_in+brake", "curve follow_lane | motorcycle right_front cut_in"]
- file: y04.yaml
  text: |
    name: child crossing
    road: straight road
    ego: {task: follow lane, speed: 40 km/h}
    pedestrians:
      - {position: right front, behaviour: cross the road, speed: 1-2 m/s}
    environment: {time_of_day: night}
  reads: straight follow_lane speed=11.11 time=night | pedestrian right_front walk_across speed=1-2
- file: y05.yaml
  encoding: gbk
  text: |
    名称: 丁字路口右转
    道路类型: 丁字路口
    自车行为: 右转
    参与者:
      - {类型: 轿车, 位置: 左侧路口, 行为: 直行}
    天气: 雾
  reads: t_junction turn_right weather=fog | car left_arm cross
- file: y06.yaml
  text: |
    name: roundabout entry
    road: traffic circle
    ego: straight on
    participants:
      - {type: cyclist, position: from the left, behaviours: straight}
    ---
    name: ramp
    road: on-ramp merge
    ego: follow lane
    participants:
      - {type: truck, position: right arm, behaviours: follow lane}
  reads: ["roundabout cross | bicycle left_arm cross", "merge follow_lane | truck right_arm follow_lane"]
- file: y07.yaml
  text: |
    Name: Overtaken while changing lane
    Road: STRAIGHT
    Ego: LANE_CHANGE_LEFT
    Participants:
      - Type: CAR
        Position: REAR_LEFT
        Behaviors: [KEEP_LANE]
        Speed_kph: [50, 60]
    Criteria:
      min_ttc_s: 2.0
  reads: straight change_left ttc=2 | car left_rear follow_lane speed=13.89-16.67
- file: y08.yaml
  text: |
    - id: R-17
      description: The ego turns right at a crossroads while a bus from the left goes straight.
      tags: [junction, regression]
  reads: intersection turn_right | bus left_arm cross
- file: y09.yaml
  encoding: utf-16
  text: |
    scenario: wrong-way driver
    road: curved road
    ego_maneuver: drive forward
    vehicles:
      - {type: SUV, relative_position: opposite, maneuver: wrong way}
    environment: {weather: snowy, time: twilight}
  reads: curve follow_lane weather=snow time=dusk | car opposite wrong_way
- file: y10.yaml
  text: |
    name: cut-out before a stopped car
    road: straight
    ego: follow lane
    participants:
      lead: {type: car, position: ahead, behaviours: cut out, start_s: [1, 3]}
      target: {type: car, position: ahead, behaviours: stationary, gap_m: 70}
    pass_criteria: {min_distance: 1 m}
  reads: straight follow_lane clearance=1 | car front cut_out start=1-3 | car front stand gap=70

- {file: j01.json, text: '{"name": "left turn", "road": "intersection", "control": "signal", "ego": "turn_left", "participants": [{"type": "pedestrian", "position": "left_arm", "behaviours": ["walk_across"]}]}', reads: "intersection turn_left control=signal | pedestrian left_arm walk_across"}
- {file: j02.json, text: '{"scenarioName": "cutIn", "roadType": "straight", "egoTask": "followLane", "egoSpeedKph": 72, "npcs": [{"vehicleType": "truck", "relativePosition": "leftFront", "behaviors": ["cutIn"]}]}', reads: "straight follow_lane speed=20 | truck left_front cut_in"}
- {file: j03.json, text: '[{"id": 1, "name": "a", "road": "T-junction", "ego": "left turn", "participants": [{"type": "van", "position": "right arm", "behaviours": ["left turn"]}]}, {"id": 2, "name": "b", "road": "4-way intersection", "ego": "U-turn", "participants": []}]', reads: ["t_junction turn_left | car/truck right_arm turn_left", "intersection u_turn"]}
- {file: j04.json, encoding: utf-8-sig, text: '{"场景名称": "前车切出", "道路": "直道", "主车任务": "保持车道", "交通参与者": [{"类型": "货车", "相对位置": "正前方", "动作": ["切出"]}], "环境": {"天气": "晴", "时间": "白天"}}', reads: "straight follow_lane weather=clear time=day | truck front cut_out"}
- {file: j05.json, text: '{"version": "1.2", "scenarios": [{"title": "Stop sign", "road": "crossroads", "control": "stop sign", "ego": "go straight", "actors": [{"type": "bike", "position": "right", "action": "cross"}]}]}', reads: "intersection cross control=stop_sign | bicycle right_arm cross"}
- {file: j06.json, text: '{"name": "brake to stop", "road": "curve", "ego": "follow_lane", "ego_speed_mps": {"min": 8, "max": 12}, "participants": [{"type": "bus", "position": "front", "behaviours": ["brake", "stop"], "decel_mps2": {"min": 2, "max": 4}}]}', reads: "curve follow_lane speed=8-12 | bus front brake+stop decel=2-4"}
- {file: j07.json, encoding: utf-16, text: '{"Name": "Cone", "Road": "Straight", "Ego": "Change lane right", "Participants": [{"Type": "Traffic cone", "Position": "In front", "Behaviour": "Static", "Distance": "50 m"}]}', reads: "straight change_right | obstacle front stand gap=50"}
- {file: j08.json, text: '{"id": "SYS-88", "text": "A pedestrian ahead on the left walks along a straight road at night."}', reads: "straight follow_lane time=night | pedestrian left_front walk_along"}
- {file: j09.json, text: '{"name": "follower", "road": "merge", "ego": "keep_lane", "participants": [{"type": "motorcycle", "position": "rear", "behaviours": "follow"}], "environment": {"weather": "foggy", "lighting": "dark"}, "criteria": {"min_clearance_m": 0.8}}', reads: "merge follow_lane weather=fog time=night clearance=0.8 | motorcycle behind follow_lane"}
- {file: j10.json, text: '{"name": "first exit", "road": "roundabout", "ego": {"maneuver": "turn right"}, "others": [{"type": "passenger car", "position": "left_arm", "behaviours": ["go straight"], "speed": "20-30 km/h"}]}', reads: "roundabout turn_right | car left_arm cross speed=5.56-8.33"}

- file: c01.csv
  text: |
    ID,Name,Road,Ego,Type,Position,Behaviour,Weather
    TC-1,Lead brakes,straight,follow lane,car,front,brake,rain
    TC-2,Oncoming left,intersection,go straight,truck,opposite,turn left,
  reads: ["straight follow_lane weather=rain | car front brake", "intersection cross | truck opposite turn_left"]
- file: c02.csv
  encoding: cp1252
  text: |
    Test case ID;Title;Road type;Ego manoeuvre;Ego speed (km/h);Target type;Target position;Target action;Deceleration (m/s²)
    AEB-03;CCRb;Straight;Lane keeping;50;Car;Ahead;Braking;2,5
  reads: straight follow_lane speed=13.89 | car front brake decel=2.5
- file: c03.csv
  encoding: gbk
  text: |
    用例编号,用例名称,道路类型,自车动作,目标类型,目标位置,目标动作,天气,光照
    CS-01,行人横穿,直道,直行,行人,左前方,横穿,小雨,夜间
  reads: straight follow_lane weather=rain time=night | pedestrian left_front walk_across
- file: c04.csv
  text: |
    Req ID,Requirement,Priority,Owner
    REQ-9,"The ego turns left at a T-junction, and a car from the right goes straight.",High,Planning
  reads: t_junction turn_left | car right_arm cross
- file: c05.csv
  text: |
    id,scenario,road,ego action,NPC1 type,NPC1 position,NPC1 behavior,NPC2 type,NPC2 position,NPC2 behavior
    7,Boxed in,straight,change left,truck,front,stop,car,left rear,keep lane
  reads: straight change_left | truck front stop | car left_rear follow_lane
- file: c06.csv
  text: |
    Junction test plan,,,,,,
    ,,,,,,
    Case,Road layout,Traffic control,Ego task,Actor,Relative position,Action
    J1,Crossroads,Traffic lights,Turn right,Cyclist,Opposite,Turn left
    ,,,,Pedestrian,Right arm,Crossing
  reads: intersection turn_right control=signal | bicycle opposite turn_left | pedestrian right_arm walk_across
- file: c07.tsv
  encoding: utf-16
  text: "Name\tRoad\tEgo\tParticipant\tPosition\tBehaviours\tGap (m)\tMin TTC (s)\nCut-in and brake\tcurve\tfollow lane\tbus\tright front\tcut in -> brake\t10-20\t1.2\n"
  reads: curve follow_lane ttc=1.2 | bus right_front cut_in+brake gap=10-20
- file: c08.csv
  encoding: utf-8-sig
  text: |
    Scenario ID,Scenario name,Road geometry,VUT manoeuvre,Object type,Object position,Object behaviour,Object speed [km/h],Time of day
    S12,Longitudinal cyclist,Straight,Drive straight,Bicyclist,In front,Follow lane,15,Daytime
  reads: straight follow_lane time=day | bicycle front follow_lane speed=4.17
- file: c09.csv
  text: |
    name,road,ego,participants,weather
    busy roundabout,roundabout,turn left,"a car from the left goes straight; a truck in front turns right",clear
  reads: roundabout turn_left weather=clear | car left_arm cross | truck front turn_right
- file: c10.csv
  text: |
    No.,Test name,Road,Ego behaviour,Other vehicle,Initial position,Manoeuvre,Min speed (m/s),Max speed (m/s),Comments
    1,Ramp traffic,Merge,Keep lane,Car,Left arm,Keep lane,8,12,agreed in review
  reads: merge follow_lane | car left_arm follow_lane speed=8-12

- file: x01.xlsx
  sheet: [[ID, Name, Road, Ego task, Participant type, Position, Behaviours], [1, Wrong way, Straight, Follow lane, Car, Opposite, Wrong way]]
  reads: straight follow_lane | car opposite wrong_way
- file: x02.xlsx
  sheet: [[城区场景测试用例], [], [序号, 场景名称, 道路结构, 信号控制, 主车行为, 参与者类型, 参与者位置, 参与者行为], [1, 无保护左转, 十字路口, 信号灯, 左转, 公交车, 对向, 直行]]
  reads: intersection turn_left control=signal | bus opposite cross
- file: x03.xlsx
  sheet: [[Test ID, Description, Status], [T-5, "On a curve, the truck ahead stops.", Approved], [T-6, "The ego makes a U-turn at an intersection in snow.", Draft]]
  reads: ["curve follow_lane | truck front stop", "intersection u_turn weather=snow"]
- file: x04.xlsx
  sheet: [[Case ID, Title, Road type, Ego maneuver, Ego speed (mph), Target, Target location, Target maneuver, Initial gap (m), Trigger time (s)], [LC-2, Lead changes lane, Highway, Lane keep, 30, Pickup, Front, Lane change right, 25, 2]]
  reads: straight follow_lane speed=13.41 | car/truck front change_right gap=25 start=2
- file: x05.xlsx
  sheet: [[Name, Road, Ego, Type, Position, Behaviour], [Two crossing, Intersection, Cross, Car, Left arm, Cross], [null, null, null, Motorcycle, Right arm, Turn right]]
  reads: intersection cross | car left_arm cross | motorcycle right_arm turn_right
- file: x06.xlsx
  sheet: [[编号, 场景描述, 优先级], [A-1, 自车在直道向右变道，右前方卡车减速。, 高]]
  reads: straight change_right | truck right_front brake
- file: x07.xlsx
  sheet: [[Requirement ID, Summary, Junction type, Control, Ego action, Road user, Approach, Movement, Lighting, Min clearance (m)], [RQ-31, Minor road exit, T junction, Stop sign, Left turn, HGV, From left, Straight, Dusk, 1.0]]
  reads: t_junction turn_left control=stop_sign time=dusk clearance=1 | truck left_arm cross
- file: x08.xlsx
  sheet: [[null], [null, Scenario, Road, Ego, Actor 1 type, Actor 1 position, Actor 1 action, Actor 2 type, Actor 2 position, Actor 2 action], [null, Hidden pedestrian, Straight, Follow lane, Bus, Right front, Parked, Pedestrian, Right front, Walk across]]
  reads: straight follow_lane | bus right_front stand/stop | pedestrian right_front walk_across
- file: x09.xlsx
  sheet: [[用例ID, 用例标题, 道路, 自车任务, 自车速度(km/h), 目标物, 方位, 行为, 目标速度(km/h), 初始距离(m)], [K7, 摩托车切入, 弯道, 车道保持, 30~40, 摩托车, 左前, 切入, 30, 15]]
  reads: curve follow_lane speed=8.33-11.11 | motorcycle left_front cut_in speed=8.33 gap=15
- file: x10.xlsx
  sheet: [[Name, Road, Ego, Type, Position, Behaviour sequence, Weather conditions, Tags], [Weaving, Straight, Follow lane, Car, Left front, "Cut in, then cut out", Heavy rain, "highway, smoke"]]
  reads: straight follow_lane weather=rain | car left_front cut_in+cut_out
