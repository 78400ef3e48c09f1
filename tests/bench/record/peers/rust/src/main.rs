//! Rust's prometheus as a contender: see contender.h. The "local" works use its unsynchronised per-thread metrics,
//! which a scrape does not see until the thread flushes them.
use prometheus::{Histogram, HistogramOpts, IntCounter};
use std::{env, fs, hint::black_box, io, thread, time::Instant};

fn run(work: &str, histogram: &Histogram, counter: &IntCounter, values: &[f64; 4096], operations: usize) {
    match work {
        "histogram" => (0..operations).for_each(|i| histogram.observe(values[i % 4096])),
        "counter" => (0..operations).for_each(|_| counter.inc()),
        "histogram_local" => {
            let local = histogram.local();
            (0..operations).for_each(|i| black_box(&local).observe(values[i % 4096]));
            local.flush();
        }
        _ => {
            let local = counter.local();
            (0..operations).for_each(|_| black_box(&local).inc());
            local.flush();
        }
    }
}

fn main() {
    let text = fs::read_to_string(env::args().nth(1).unwrap()).unwrap();
    let values: Vec<f64> = text.lines().map(|line| line.parse().unwrap()).collect();
    let values: [f64; 4096] = values.try_into().unwrap();
    let bounds = [4, 5, 6, 7, 8, 10, 12, 13, 14, 16, 18, 19, 20, 21, 23, 26].map(|power| 2f64.powi(power));
    let histogram = Histogram::with_opts(HistogramOpts::new("sizes", "-").buckets(bounds.to_vec())).unwrap();
    let counter = IntCounter::new("events", "-").unwrap();
    let count = || histogram.get_sample_count() + counter.get();

    for line in io::stdin().lines() {
        let line = line.unwrap();
        let words: Vec<&str> = line.split(' ').collect();
        let (threads, operations): (usize, usize) = (words[1].parse().unwrap(), words[2].parse().unwrap());
        let (before, began) = (count(), Instant::now());
        thread::scope(|scope| {
            for _ in 0..threads {
                scope.spawn(|| run(words[0], &histogram, &counter, &values, operations));
            }
        });
        println!("{} {}", began.elapsed().as_nanos(), count() - before);
    }
}
