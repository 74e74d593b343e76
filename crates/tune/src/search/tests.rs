use super::*;
use crate::survey::Kernel;

/// A launch of 1,024 items whose time, or failure, a function gives. It adds up to `noise` percent.
struct Model<F> {
    time: F,
    noise: u64,
    random: u64,
}

impl<F: Fn(Trial<'_>) -> Result<u64, Failure>> Bench for Model<F> {
    fn limits(&self) -> Limits {
        let (group, sides) = (256, vec![256]);
        Limits { group, sides }
    }

    fn run(&mut self, trial: Trial<'_>, _: Instant) -> Result<Vec<u64>, Failure> {
        let ms = (self.time)(trial)?;
        self.random = self
            .random
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1);
        Ok(vec![
            ms * (1_000_000 + (self.random >> 33) % (self.noise * 10_000 + 1)),
        ])
    }
}

fn target() -> Target {
    Target {
        kernel: Kernel {
            local: vec![1],
            ..Kernel::default()
        },
        global: vec![1024],
        sizes: vec![(vec![1024], 1)],
        ..Target::default()
    }
}

fn best_size(
    target: &Target,
    (noise, random): (u64, u64),
    time: impl Fn(Trial<'_>) -> Result<u64, Failure>,
) -> Result<Option<u64>, Failure> {
    let (mut model, deadline) = (
        Model {
            time,
            noise,
            random,
        },
        Instant::now() + Duration::from_secs(3600),
    );
    let best = Search::new(&mut model, target, deadline)?.best_size()?;
    Ok(best.map(|(size, _)| size[0]))
}

/// The best is 64.
fn valley(trial: Trial<'_>) -> Result<u64, Failure> {
    Ok(100 + 100 * u64::from(trial.local[0].ilog2().abs_diff(6)))
}

#[test]
fn a_gain_is_found_through_noise_and_noise_is_seldom_taken_for_one() {
    let mut false_gains = 0;
    for seed in 0..200 {
        assert_eq!(best_size(&target(), (30, seed), valley), Ok(Some(64)));
        false_gains += best_size(&target(), (30, seed), |_| Ok(100))
            .unwrap()
            .iter()
            .count();
    }
    assert!(false_gains <= 8, "{false_gains}");
}

#[test]
fn a_size_that_changes_the_outputs_rules_out_all() {
    let differs = |trial: Trial<'_>| match trial.compares_outputs && trial.local == [32] {
        true => Err(Failure::OutputsDiffer),
        false => valley(trial),
    };
    assert_eq!(
        best_size(&target(), (0, 0), differs),
        Err(Failure::OutputsDiffer)
    );
}

#[test]
fn a_size_that_fails_is_passed_over() {
    let refuses = |trial: Trial<'_>| match trial.local[0] {
        64.. => Err(Failure::Refused("refused".into())),
        _ => valley(trial),
    };
    assert_eq!(best_size(&target(), (0, 0), refuses), Ok(Some(32)));
}

#[test]
fn a_size_that_suits_all_launches_beats_one_that_suits_a_few() {
    let mut target = target();
    target.sizes.push((vec![16 * 63], 3));
    assert_eq!(best_size(&target, (0, 0), valley), Ok(Some(16)));
}

#[test]
fn an_option_whose_outputs_are_out_of_tolerance_is_passed_over() {
    let time = |trial: Trial<'_>| match trial.option {
        Some("-cl-fast-relaxed-math") => Err(Failure::OutputsDiffer),
        Some(_) => Ok(50),
        None => Ok(100),
    };
    let (mut model, target) = (
        Model {
            time,
            noise: 5,
            random: 0,
        },
        target(),
    );
    let deadline = Instant::now() + Duration::from_secs(3600);
    let option = Search::new(&mut model, &target, deadline)
        .unwrap()
        .best_option(&[1]);
    assert_eq!(option.unwrap().0, "-cl-mad-enable");
}
