"""Every tuned number of fusion, with its meaning and its source.

`python -m benchmarks.tuning` searches those that are marked `searched`, on validation scenes.
"""

from dataclasses import dataclass, field


def searched(value: float) -> float:
    return field(default=value, metadata={"searched": True})


@dataclass(frozen=True)
class Parameters:
    # Timing. Each vote states the deviation of its own time, and these add to it.
    jitter_s: float = searched(0.1)  # for any vote; the site's own multiple of it is learnt
    shoulder_jitter_s: float = searched(0.2)  # for a shoulder or a mixed pass
    tail: float = searched(3.0)  # Student's degrees of freedom, for every error

    # Motion. A drift is the relative change of speed over 15 m.
    steady_drift: float = searched(0.015)
    changing_drift: float = 0.1  # 1.3 m/s² at 50 km/h, which is brisk but usual
    changing_share: float = searched(0.05)  # of the vehicles
    longest_vehicle_m: float = 25.0  # a road train in northern Europe
    stop_share: float = 0.002  # of the vehicles, in each step; any more joins others by chance

    # Detection and clutter.
    p_detect: float = searched(0.97)  # of a clear pass at a healthy node; lower ones are learnt
    clutter_share: float = searched(0.01)  # of a healthy node's sure votes; higher ones are learnt
    doubt_weight: float = searched(1.1)  # multiplies the node's own odds against a vote
    unstated_certainty: float = 0.92  # of a vote that gives none: a lone node's share of true ones
    deaf_passes: float = 5.0  # missed in a row, which a working node does about once in 400

    # Merged detections. Levels are in dB over the node's usual peak.
    hidden_share: float = searched(0.92)  # of the passes, under sound that is loud enough
    hiding_db: float = searched(-3.0)  # the level that hides half as many
    hiding_spread_db: float = searched(2.0)  # how sharp that limit is
    dip_weight: float = searched(4.0)  # a dip in the level hides less, by this times its depth
    fade_db_per_s: float = searched(3.5)  # of the level, where no envelope reaches
    mixed_s: float = 1.3  # closer passes are mixed: about the width of one at 50 km/h

    # Shoulders. Their scales grow with the root of the usual width of a pass.
    shoulder_frames: float = searched(1.7)  # the scale at which the level's curvature is taken
    shoulder_apart_s: float = searched(0.7)  # nearer to a vote, it is that vote
    shoulder_share: float = searched(0.25)  # of the hidden passes, that leave one

    # What is learnt of the site.
    feature_weight: float = searched(0.6)  # of levels and widths, whose errors are not independent
    speed_kernel: float = searched(0.12)  # smooths the histogram of speeds; a relative deviation
    surprise_share: float = 0.1  # kept for other speeds and directions; at 0.03, two nodes stick
    prior_vehicles: float = 3.0  # the usual site counts as so many vehicles: under half a minute

    # What is published. Chosen on the validation scenes for 1 speed in 200 that is 20% off.
    least_direction_chance: float = 0.6
    least_speed_chance: float = 0.96  # that the right peaks were joined
    most_speed_sd: float = 0.07  # as a share of the speed

    # Classes. Chosen on simulated taught sites, with other seeds than the benchmark's.
    class_doubt: float = 0.11  # added to each probability, so that a sure, wrong node has no veto
    class_independence: float = 0.7  # n nodes hear one vehicle, and are worth n to this power
    mixed_weight: float = 0.3  # of a mixed pass; its square, if the peak is not the vehicle's own
    full_agreement: float = 0.85  # a node that agrees this often, beside the usual, has full weight

    # Another carriageway. Chosen on scenes with a motorway, with other seeds than the benchmark's.
    near_m: float = 18.0  # a truck in the far lane of the site's own road seems no further
    far_ratio: float = 1.6  # far vehicles seem so many times further; a lone one, its square
    far_db: float = 1.0  # and are so much fainter; a lone one, twice as much
    busy_road_evidence: float = 1.2  # beside a busy one, the least log odds for each node

    # Crowding. Set so that F1 is about 0.9 at the limit, on validation scenes of each kind.
    crowded_share: float = 0.85  # of the time, filled by passes
    pass_m: float = 10.0  # a pass fills `mixed_s`, and the time to cover this distance
    crawl_kmh: float = 20.0  # below it, cars sink under the noise


TUNED = Parameters()
