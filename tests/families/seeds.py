"""A small OpenSCENARIO library of our own: a seed with a catalog, and variations of it."""

from tests.families.helpers import ROAD, write


def _vehicle(name):
    axle = 'maxSteering="0.5" wheelDiameter="0.6" trackWidth="1.8" positionX="0" positionZ="0.3"'
    return f"""<Vehicle name="{name}" vehicleCategory="car"><ParameterDeclarations>
    <ParameterDeclaration name="Length" parameterType="double" value="4"/></ParameterDeclarations>
    <BoundingBox><Center x="0" y="0" z="1"/><Dimensions length="$Length" width="2" height="1.5"/></BoundingBox>
    <Performance maxSpeed="50" maxAcceleration="5" maxDeceleration="9"/>
    <Axles><FrontAxle {axle}/><RearAxle {axle}/></Axles><Properties/></Vehicle>"""


def _file(body, minor=1):
    header = f'<FileHeader revMajor="1" revMinor="{minor}" date="2026-01-01T00:00:00" description="" author=""/>'
    return f"<OpenSCENARIO>{header}{body}</OpenSCENARIO>"


def _start(name, s, speed):
    return f"""<Private entityRef="{name}"><PrivateAction><TeleportAction><Position>
    <LanePosition roadId="7" laneId="-1" s="{s}"/></Position></TeleportAction></PrivateAction>
    <PrivateAction><LongitudinalAction><SpeedAction>
    <SpeedActionDynamics dynamicsShape="step" dynamicsDimension="time" value="0"/>
    <SpeedActionTarget><AbsoluteTargetSpeed value="{speed}"/></SpeedActionTarget>
    </SpeedAction></LongitudinalAction></PrivateAction></Private>"""


def _after(t_s):
    return f"""<ConditionGroup><Condition name="t" delay="0" conditionEdge="none"><ByValueCondition>
    <SimulationTimeCondition value="{t_s}" rule="greaterThan"/></ByValueCondition></Condition></ConditionGroup>"""


def seed(minor=1):
    """The ego, at 20 m/s, comes upon a crawling car. Its speed must be under 4 m/s."""
    limit = '<ConstraintGroup><ValueConstraint rule="lessThan" value="4"/></ConstraintGroup>' if minor else ""
    return _file(f"""<ParameterDeclarations>
    <ParameterDeclaration name="Road" parameterType="string" value="road.xodr"/>
    <ParameterDeclaration name="At" parameterType="double" value="130"/>
    <ParameterDeclaration name="Speed" parameterType="double" value="1">{limit}</ParameterDeclaration>
    </ParameterDeclarations>
    <CatalogLocations><VehicleCatalog><Directory path="catalog"/></VehicleCatalog></CatalogLocations>
    <RoadNetwork><LogicFile filepath="$Road"/></RoadNetwork>
    <Entities><ScenarioObject name="Ego">{_vehicle("own")}</ScenarioObject><ScenarioObject name="Slow">
    <CatalogReference catalogName="cars" entryName="saloon"><ParameterAssignments>
    <ParameterAssignment parameterRef="Length" value="5"/></ParameterAssignments></CatalogReference>
    </ScenarioObject></Entities>
    <Storyboard><Init><Actions>{_start("Ego", 50, 20)}{_start("Slow", "$At", "$Speed")}</Actions></Init>
    <Story name="s"><Act name="a"><ManeuverGroup name="g" maximumExecutionCount="1">
    <Actors selectTriggeringEntities="false"/></ManeuverGroup><StartTrigger>{_after(0)}</StartTrigger></Act></Story>
    <StopTrigger>{_after(8)}</StopTrigger></Storyboard>""", minor)  # fmt: skip


def variation(step_m):
    def choice(name, *values):
        elements = "".join(f'<Element value="{value}"/>' for value in values)
        return name, f"<DistributionSet>{elements}</DistributionSet>"

    span = f'<DistributionRange stepWidth="{step_m}"><Range lowerLimit="70" upperLimit="130"/></DistributionRange>'
    tag = "DeterministicSingleParameterDistribution"
    parts = "".join(
        f'<{tag} parameterName="{name}">{body}</{tag}>'
        for name, body in (choice("Road", "road.xodr", "moved.xodr"), choice("Speed", 1, 3, 5), ("At", span))
    )  # fmt: skip
    body = f'<ScenarioFile filepath="../seed.xosc"/><Deterministic>{parts}</Deterministic>'
    return _file(f"<ParameterValueDistribution>{body}</ParameterValueDistribution>")


def write_library(folder, minor=1):
    return write(folder, {
        "road.xodr": ROAD, "moved.xodr": ROAD.replace('x="5000"', 'x="9000"'), "seed.xosc": seed(minor),
        "catalog/cars.xosc": _file(f'<Catalog name="cars">{_vehicle("saloon")}</Catalog>'),
        "varied/coarse.xosc": variation(30),
    })  # fmt: skip
