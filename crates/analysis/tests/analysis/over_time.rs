use record::{Device, Metric, Record, Sample};
use tracy_opencl_analysis::Merged;
use tracy_opencl_analysis::summary::{Breakdown, Series};

use crate::run::*;

fn value_at(series: &Series, ns: u64) -> u64 {
    series.values[(ns / series.step_ns) as usize]
}

fn assert_series_add_up(device: &Breakdown) {
    for (index, name, ns) in device.used_parts() {
        let values = &device.part_over_time(index).unwrap().values;
        let missing_ns = ns.abs_diff(values.iter().sum());
        assert!(
            missing_ns <= 3 * values.len() as u64,
            "{name}: {missing_ns}"
        );
    }
}

#[test]
fn every_part_is_known_over_time() {
    let mut run = Run::new();
    run.build(1, 20 * MS).compute(30 * MS);
    let summary = stored(&run.launch("blur", 10 * MS).finish().compute(MS).exit());
    let device = &summary.breakdown[0];
    for (series, ns) in [
        (&device.others_over_time["building"], 10 * MS),
        (&device.others_over_time["own_code"], 35 * MS),
        (&device.kernels_over_time, 55 * MS),
    ] {
        assert_eq!(value_at(series, ns), series.step_ns);
    }
    assert_series_add_up(device);
}

#[test]
fn lost_records_leave_no_idle_time_in_the_series() {
    let mut run = Run::new();
    run.build(1, 20 * MS).launch("blur", 10 * MS).finish();
    run.emit(Record::Lost(1));
    let device = &run.compute(5 * MS).exit().breakdown[0];
    assert_eq!(Vec::from_iter(device.others_over_time.keys()), ["unknown"]);
    assert_series_add_up(device);
}

#[test]
fn the_slowest_of_many_processes_keeps_its_series() {
    let mut merged = Merged::default();
    for length in 1..=100 {
        merged.add(Run::new().launch("blur", length * MS).finish().exit());
    }
    let all = merged.totals().breakdown;
    assert!(all[0].kernels_over_time.is_empty() && !all[99].kernels_over_time.is_empty());
}

#[test]
fn a_counter_is_shown_in_the_time_that_its_samples_cover() {
    // In the longer run a step is longer than a sample.
    for (samples, length) in [(10, 100 * MS), (2000, 100 * MS)] {
        let (mut run, device) = (Run::new(), Device::default());
        let (began, half) = (5000 * MS, samples / 2 * length);
        for from in (0..samples).map(|index| index * length) {
            let mut values = [None; Metric::ALL.len()];
            values[Metric::Power as usize] = Some(if from < half { 100 } else { 300 });
            run.emit(Record::Sample(&Sample {
                device: &device,
                began: at(began + from),
                ended: at(began + from + length),
                values,
            }));
        }
        let power = &stored(&run.compute(began + 2 * half).exit()).metrics[0];
        let step_ns = power.over_time.step_ns;
        assert_eq!(power.unsampled, [[0, (began / step_ns) as usize]]);
        let high_ns = step_ns - (began + half) % step_ns;
        let around = [began + half - step_ns, began + half, began + half + step_ns];
        assert_eq!(
            around.map(|ns| value_at(&power.over_time, ns)),
            [100, 100 + 200 * high_ns / step_ns, 300]
        );
        assert_eq!(power.mean, 200);
    }
}
