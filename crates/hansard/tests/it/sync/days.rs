//! Random days in the life of a team, played against a simple model of where each text may be and where it must be.
//!
//! Every text carries a marker. After each step no marker is anywhere that it should not be, and none that should be kept
//! is lost. `HANSARD_STEPS` plays more steps, and `HANSARD_SEED` starts from another team.

mod agents;
mod model;
mod world;

use self::world::World;

/// A team's history is begun again after this many steps, since every check reads all of it.
const STEPS_PER_TEAM: u64 = 100;

#[test]
fn no_marker_strays_and_none_is_lost() {
    let number = |name: &str, default: u64| std::env::var(name).map_or(default, |value| value.parse().unwrap());
    let first_seed = number("HANSARD_SEED", 1);
    let teams = number("HANSARD_STEPS", 200).div_ceil(STEPS_PER_TEAM);
    for seed in first_seed..first_seed + teams {
        let mut world = World::new(seed);
        for _ in 0..STEPS_PER_TEAM {
            world.step();
        }
        world.settle();
    }
}
