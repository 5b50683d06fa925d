from central_hub.fusion import fuse
from passby.simulator import Simulation, Traffic
from testkit.heard_sites import without_geophones
from testkit.heard_votes import heard_votes
from testkit.made_votes import MadeVehicle, make_traffic, make_votes, site_at
from testkit.scoring import score
from testkit.vote_faults import with_clock_offset

SITE = site_at()


def heard(traffic, distance_m, level_db, site=SITE):
    return [
        vote.model_copy(
            update={
                "id": f"{vote.node}-{made.offset_s}",
                "width_s": 7.2 * distance_m / made.speed_kmh,
                "level_db": level_db,
            }
        )
        for seed, made in enumerate(traffic)
        for vote in make_votes(site, [made], seed)
    ]


def test_a_far_carriageway_stays_out_even_while_the_ramp_is_empty():
    ramp = make_traffic(120, 500, seed=6)
    motorway = [MadeVehicle(130 + 9 * n, speed_kmh=100) for n in range(60)]
    faint = {"level_db": -40.0, "width_s": 2.2}
    far_votes = [vote.model_copy(update=faint) for vote in make_votes(SITE, motorway)]
    assert score(ramp, fuse(SITE, make_votes(SITE, ramp) + far_votes)).f1 == 1
    assert len(fuse(SITE, make_votes(SITE, ramp + motorway))) == len(ramp + motorway)


def test_a_busier_carriageway_stays_out_though_it_is_there_from_the_start():
    ramp = [MadeVehicle(10 + 14 * n, speed_kmh=45 + 7 * (n % 4)) for n in range(25)]
    motorway = [MadeVehicle(n.offset_s + after_s, 100) for n in ramp for after_s in (5.5, 8.5)]
    vehicles = fuse(SITE, heard(ramp, 12, -30.0) + heard(motorway, 26, -31.0))
    assert score(ramp, vehicles).f1 == 1


def test_a_motorway_as_loud_as_the_ramp_stays_out():
    simulation = Simulation(240, 3, Traffic(500, far_flow=1500, far_separation_m=20))
    vehicles = fuse(simulation.site, heard_votes(without_geophones(simulation)))
    assert score(simulation.truth, vehicles, direction=True).f1 > 0.9


def test_fast_and_slow_vehicles_all_count_where_walls_give_every_pass_one_width():
    traffic = [MadeVehicle(10 + 12 * n, (35, 110)[n % 2] + n % 7) for n in range(50)]
    votes = [vote.model_copy(update={"width_s": 1.8}) for vote in make_votes(SITE, traffic)]
    assert score(traffic, fuse(SITE, votes)).f1 == 1


def test_a_wrong_clock_on_two_nodes_does_not_make_the_far_lane_another_road():
    site = site_at([0, 15])
    forward = [MadeVehicle(10 + 16 * n, 45 + n % 9) for n in range(30)]
    backward = [MadeVehicle(each.offset_s + 8, each.speed_kmh, "backward") for each in forward]
    votes = heard(forward, 9, -30.0, site) + heard(backward, 13, -34.0, site)
    assert len(fuse(site, with_clock_offset(votes, "n2", 0.6))) == 60
