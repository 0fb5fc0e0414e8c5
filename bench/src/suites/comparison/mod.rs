//! `./dev bench`: hotsieve and its peers, on one topic.

mod peers;

use std::path::{Path, PathBuf};
use std::{fs, iter, thread};

use anyhow::{Context, Result};
use clap::Args;
use clap::builder::PossibleValuesParser;
use hotsieve_harness::Redis;

use self::peers::{PEERS, build_peers};
use super::{Settings, is_chosen};
use crate::input::{Format, Input, Inputs, Medium, Topic};
use crate::report::{self, Column};
use crate::series::{Series, take_turns};
use crate::trial::{Contender, Run, Trial};
use crate::visibility;
use crate::workload::Workload;

const COLUMNS: &[Column] = &[
    Column::READ_TO_VISIBLE,
    Column::WALL,
    Column::OWN_CPU,
    Column::OWN_PEAK,
    Column::REDIS_CPU,
    Column::REDIS_PEAK,
    Column::BROKER_CPU,
];

#[derive(Args, Default, PartialEq)]
pub struct Comparison {
    /// Measure these contenders, in place of all
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(contender_names()))]
    only: Vec<String>,
    /// Also draw the result, as SVG
    #[arg(long, value_name = "FILE", conflicts_with_all = ["write", "hold"])]
    chart: Option<PathBuf>,
    /// Only write the workload to a file, as JSON lines
    #[arg(long, value_name = "FILE", conflicts_with = "hold")]
    write: Option<PathBuf>,
    /// Only fill the topic, print the broker's address and wait, for profiling by hand
    #[arg(long)]
    hold: bool,
}

impl Comparison {
    pub fn execute(self, settings: &Settings, scratch: &Path) -> Result<()> {
        let workload = settings.sized(Workload::reference());
        let mut inputs = Inputs::new(scratch);
        if let Some(path) = &self.write {
            return Format::JsonLines.write(&workload, path);
        }
        if self.hold {
            hold(&inputs.empty_topic(workload.partitions), &workload);
        }
        let contenders = self.contenders(settings, scratch)?;
        let input = &inputs.prepare(workload, Medium::PLAIN_TOPIC)?;
        let trials = contenders.iter().map(|each| (each.name(), move || measure(each, input)));
        self.report(&take_turns(settings.runs, trials)?)
    }

    /// The peers are built only if one of them is chosen.
    fn contenders(&self, settings: &Settings, scratch: &Path) -> Result<Vec<Contender>> {
        let mut contenders = Vec::new();
        if is_chosen(&self.only, Contender::HOTSIEVE) {
            contenders.push(settings.hotsieve());
        }
        let peers: Vec<_> = PEERS.iter().filter(|peer| is_chosen(&self.only, peer.name)).collect();
        if !peers.is_empty() {
            eprintln!("Building the peers");
            let class_path = build_peers(&scratch.join("peers"))?;
            contenders.extend(peers.iter().map(|peer| peer.contender(&class_path)));
        }
        Ok(contenders)
    }

    fn report(&self, results: &[Series]) -> Result<()> {
        let hotsieve = results.iter().find(|series| series.name == Contender::HOTSIEVE);
        let ratio = |series: &Series| hotsieve.map(|ours| ours.speed() / series.speed());
        print!("\n{}", report::medians(results, ["hotsieve", "ratio"], ratio, COLUMNS));
        let Some(path) = &self.chart else { return Ok(()) };
        fs::write(path, report::chart(results))
            .with_context(|| format!("cannot write {}", path.display()))
    }
}

fn contender_names() -> impl Iterator<Item = &'static str> {
    iter::once(Contender::HOTSIEVE).chain(PEERS.map(|peer| peer.name))
}

fn hold(topic: &Topic, workload: &Workload) -> ! {
    topic.fill(workload, Topic::UNCOMPRESSED);
    println!("{}", topic.kafka.brokers());
    eprintln!("The topic is {:?}. Ctrl-C stops the broker and deletes its data.", topic.name);
    loop {
        thread::park();
    }
}

fn measure(contender: &Contender, input: &Input) -> Result<Run> {
    let redis = Redis::start();
    let run = || Trial::new(contender, input).run(&redis);
    match contender {
        Contender::Peer { .. } => run(),
        Contender::Hotsieve(_) => {
            let (run, samples) = visibility::watch(&redis, run)?;
            Ok(Run { samples, ..run })
        }
    }
}
