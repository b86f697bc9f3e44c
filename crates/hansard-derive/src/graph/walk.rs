//! Walks and shortest paths, within limits, and honest about having reached one.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::LiveGraph;
use super::query::{EdgeView, NodeView};
use super::store::{Edge, Node};

const MOST_EDGES: usize = 2000;

/// An edge, the node that it was followed from, and the one that it led to.
type Hop = (Edge, Node, Node);

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
pub struct Limits {
    /// How many steps to go [default: 2 for a walk, 6 for a path]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub depth: Option<usize>,
    /// How many edges to follow from each node [default: 12 for a walk, 2000 for a path]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub fan_out: Option<usize>,
    /// How long to go on [default: 1000]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub milliseconds: Option<u64>,
}

impl Limits {
    fn or(self, depth: usize, fan_out: usize) -> (usize, usize, Instant) {
        let deadline = Instant::now() + Duration::from_millis(self.milliseconds.unwrap_or(1000).min(10_000));
        (self.depth.unwrap_or(depth).min(12), self.fan_out.unwrap_or(fan_out).clamp(1, 10_000), deadline)
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Subgraph {
    pub start: NodeView,
    /// For a path, in order. Empty if there is none.
    pub edges: Vec<EdgeView>,
    /// The limit that kept something out, if one did.
    pub cut: Option<&'static str>,
}

impl LiveGraph<'_> {
    /// Everything within a few steps of a node, breadth first.
    pub fn walk(&self, name: &str, limits: Limits) -> Result<Subgraph> {
        let (graph, (depth, fan_out, deadline)) = (self.graph()?, limits.or(2, 12));
        let start = self.node_called(&graph, name)?;
        let (mut reached, mut expanded) = (HashSet::from([start.id]), HashSet::new());
        let (mut frontier, mut edges, mut cut) = (vec![start.clone()], Vec::new(), None);
        'walk: for _ in 0..depth {
            for node in std::mem::take(&mut frontier) {
                if Instant::now() >= deadline || edges.len() >= MOST_EDGES {
                    cut = Some(if edges.len() >= MOST_EDGES { "size" } else { "time" });
                    break 'walk;
                }
                cut = cut.or((node.degree > fan_out as i64).then_some("fan-out"));
                for (edge, other) in
                    graph.around(node.id, None, fan_out)?.into_iter().filter(|(_, other)| !expanded.contains(&other.id))
                {
                    frontier.extend(reached.insert(other.id).then(|| other.clone()));
                    edges.push((edge, node.clone(), other));
                }
                expanded.insert(node.id);
            }
        }
        self.subgraph(start, edges, cut)
    }

    /// One snapshot serves all the look-ups, each of which would otherwise take the record's locks again.
    fn subgraph(&self, start: Node, hops: Vec<Hop>, cut: Option<&'static str>) -> Result<Subgraph> {
        self.store.record.snapshot(|| {
            let edges = hops.into_iter().map(|(edge, one, other)| self.edge_view(&edge, one, other));
            Ok(Subgraph { start: self.node_view(start)?, edges: edges.collect::<Result<_>>()?, cut })
        })
    }

    /// A shortest path, searched from both ends and always from the one with less to read.
    pub fn path(&self, from: &str, to: &str, limits: Limits) -> Result<Subgraph> {
        let (graph, (depth, fan_out, deadline)) = (self.graph()?, limits.or(6, 2000));
        let ends = [self.node_called(&graph, from)?, self.node_called(&graph, to)?];
        // For each side, how each node was reached.
        let mut came: [HashMap<i64, Option<Hop>>; 2] = ends.each_ref().map(|end| HashMap::from([(end.id, None)]));
        let (mut frontiers, mut cut) = (ends.clone().map(|end| vec![end]), None);
        let mut meeting = (ends[0].id == ends[1].id).then_some(ends[0].id);
        for _ in 0..depth {
            let work = |side: usize| frontiers[side].iter().map(|node| node.degree).sum::<i64>();
            let side = usize::from(work(1) < work(0));
            for node in std::mem::take(&mut frontiers[side]) {
                if meeting.is_some() || Instant::now() >= deadline {
                    break;
                }
                cut = cut.or((node.degree > fan_out as i64).then_some("fan-out"));
                for (edge, other) in graph.around(node.id, None, fan_out)? {
                    meeting = meeting.or(came[1 - side].contains_key(&other.id).then_some(other.id));
                    if let Entry::Vacant(way) = came[side].entry(other.id) {
                        way.insert(Some((edge, node.clone(), other.clone())));
                        frontiers[side].push(other);
                    }
                }
            }
        }
        if meeting.is_none() {
            let has_more = frontiers.iter().all(|frontier| !frontier.is_empty());
            cut = (Instant::now() >= deadline).then_some("time").or(has_more.then_some("depth")).or(cut);
        }
        let [mut first, second] = came.each_ref().map(|came| {
            let step = |id: i64| came.get(&id)?.clone();
            std::iter::successors(meeting.and_then(step), |(_, before, _)| step(before.id)).collect::<Vec<_>>()
        });
        first.reverse();
        self.subgraph(ends[0].clone(), [first, second].concat(), cut)
    }
}
