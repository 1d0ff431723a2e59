"""The loop over genomes: it places everyone, and redraws the genes that do not fit."""

from leade_ray.arrays import Floats, Ints, Row, Rows
from leade_ray.compiled import inner, kernel
from leade_ray.roads.atlas import NOWHERE, Atlas, point_at, walk
from leade_ray.scenario.batch import BICYCLE, BUS, CAR, MOTORCYCLE, NONE, OBSTACLE, PEDESTRIAN, SIZES_M, TRUCK
from leade_ray.scenario.genes import ACTOR_GENES, CHOICE, CLASS, PRESENCE, PRESENT_ABOVE, ROLE, SCENE_GENES, SITE, SIZE
from leade_ray.scenario.placing.company import fits_in
from leade_ray.scenario.placing.ego import place_ego, set_environment
from leade_ray.scenario.placing.roadside import place_pedestrian, place_standing
from leade_ray.scenario.placing.stage import IMPOSSIBLE, PLACED, UNLUCKY, Stage, clear_actor, clear_mark, draw, tidy
from leade_ray.scenario.placing.vehicles import place_vehicle
from leade_ray.scenario.roles import ANY_VEHICLE, STAND, behaviour_of, mix, pick
from leade_ray.scenario.validity import starts_clear
from leade_ray.scenario.vehicle import Chassis

TRIES_PER_ACTOR = 8
EGO = -2  # in place of a participant's number, when it is the ego that did not fit


@kernel
def realise_genomes(
    atlas: Atlas, stage: Stage, sites: Rows, briefs: Rows, roles: Rows, extras: Rows, chassis: Chassis,
    genomes: Floats, tries: int, roams: bool, scenes: Rows, actors: Rows, actions: Rows, misfits: Ints,
) -> int:  # fmt: skip
    """Returns how many actors were placed. `misfits` says of each genome who could not be, or NONE.

    With `roams`, a genome that keeps failing at its site is moved to another.
    """
    facts, used = stage.facts[0], 0
    for index in range(len(genomes)):
        genes, scene = genomes[index], scenes[index]
        for attempt in range(tries):
            site = sites[pick(genes[SITE], len(sites))]
            result, misfits[index] = _place_all(
                atlas, stage, site, briefs[0], roles, extras, chassis, genes, scene, actors[used:], actions[used:]
            )
            if result == PLACED or (result == IMPOSSIBLE and not roams):
                break
            _redraw(facts, genes[SITE if roams and attempt % 8 == 7 else SITE + 1 : SCENE_GENES])
        scene.requirement = briefs[0].index
        used += scene.actor_count if roams else 0
    return used


@inner
def _redraw(facts: Row, genes: Floats) -> None:
    for index in range(len(genes)):
        genes[index] = draw(facts)


@inner
def _place_all(
    atlas: Atlas, stage: Stage, site: Row, brief: Row, roles: Rows, extras: Rows, chassis: Chassis, genes: Floats,
    scene: Row, actors: Rows, actions: Rows,
) -> tuple[int, int]:  # fmt: skip
    facts = stage.facts[0]
    scene.actor_count = 0
    set_environment(scene, brief, genes)
    clear_actor(actors[0], actions[0])
    result = place_ego(atlas, stage, site, brief, roles, chassis, genes, scene, actors[0])
    if result != PLACED:
        return result, EGO
    count = 1
    for slot in range((len(genes) - SCENE_GENES) // ACTOR_GENES):
        own, required = genes[SCENE_GENES + slot * ACTOR_GENES :][:ACTOR_GENES], slot < len(roles)
        if not required and own[PRESENCE] <= PRESENT_ABOVE:
            continue
        for _ in range(TRIES_PER_ACTOR):
            role = roles[slot] if required else extras[pick(own[ROLE], len(extras))]
            result = _place(atlas, stage, role, required, own, actors, actions, count)
            if result == PLACED or (result == IMPOSSIBLE and required):
                break
            _redraw(facts, own[ROLE if result == IMPOSSIBLE else CHOICE :])
        if result == PLACED:
            _swap(own, genes[SCENE_GENES + (count - 1) * ACTOR_GENES :])
            count += 1
        elif required:
            return result, slot
        else:
            own[PRESENCE] *= PRESENT_ABOVE
    scene.actor_count = count
    return PLACED, NONE


@inner
def _swap(some: Floats, others: Floats) -> None:
    for index in range(len(some)):
        some[index], others[index] = others[index], some[index]


@inner
def _place(
    atlas: Atlas, stage: Stage, role: Row, required: bool, genes: Floats, actors: Rows, actions: Rows, index: int
) -> int:
    facts, actor, mark = stage.facts[0], actors[index], stage.marks[index]
    facts.actor = index
    clear_actor(actor, actions[index])
    clear_mark(mark)
    actor.type, actor.position, actor.required = role.type, role.position, required
    if role.type == ANY_VEHICLE:
        gene = genes[CLASS]
        actor.type = (
            CAR
            if gene < 0.5
            else TRUCK
            if gene < 0.65
            else BUS
            if gene < 0.75
            else MOTORCYCLE
            if gene < 0.88
            else BICYCLE
        )
    shortest, longest, narrowest, widest = SIZES_M[actor.type]
    actor.length_m, actor.width_m = tidy(mix(genes[SIZE], shortest, longest)), tidy(mix(genes[SIZE], narrowest, widest))
    if actor.type == PEDESTRIAN:
        result = place_pedestrian(atlas, stage, role, genes, actor, actions[index])
    elif actor.type == OBSTACLE or behaviour_of(role.behaviours, 0) == STAND:
        result = place_standing(atlas, stage, role, genes, actor)
    else:
        result = place_vehicle(atlas, stage, role, genes, actor, actions[index])
    if result != PLACED:
        return result
    if facts.passage != NOWHERE and actor.type != PEDESTRIAN:
        mark.entry, mark.to_entry_m = walk(atlas, point_at(atlas.lanes, actor.start_lane, actor.start_dist_m), 400.0)
    is_fair = starts_clear(atlas, actors, index, facts.braking_mps2)
    return PLACED if is_fair and fits_in(atlas, stage, actors, actions, index) else UNLUCKY
