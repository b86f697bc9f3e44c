//! Walks and shortest paths. Each keeps within limits, and says which one kept something out.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::mem;
use std::time::{Duration, Instant};

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::live::LiveGraph;
use super::query::{EdgeCursor, EdgeView, NodeView};
use super::rows::{Edge, Node, NodeId};
use super::store::Graph;

const WALK_DEPTH: usize = 2;
const WALK_FAN_OUT: usize = 12;
const PATH_DEPTH: usize = 6;
const PATH_FAN_OUT: usize = 2000;
const DEFAULT_MILLISECONDS: u64 = 1000;
const MOST_DEPTH: usize = 12;
const MOST_FAN_OUT: usize = 10_000;
const MOST_MILLISECONDS: u64 = 10_000;
/// A walk follows no further node once it has this many edges.
const MOST_EDGES: usize = 2000;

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

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Subgraph {
    pub start: NodeView,
    /// For a path, in order. Empty if there is none.
    pub edges: Vec<EdgeView>,
    /// The limit that kept something out, if one did.
    pub cut: Option<&'static str>,
}

/// The limit that kept something out.
#[derive(Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
enum Cut {
    Size,
    Time,
    Depth,
    FanOut,
}

/// An edge as it was followed, which may be against its direction.
#[derive(Clone)]
struct Hop {
    edge: Edge,
    from: Node,
    to: Node,
}

/// One walk or search for a path: the limits in force, and which of them it has met.
struct Traversal<'a> {
    graph: &'a Graph,
    depth: usize,
    fan_out: usize,
    deadline: Instant,
    cut: Option<Cut>,
}

impl<'a> Traversal<'a> {
    /// Starts the clock.
    fn new(graph: &'a Graph, limits: Limits, default_depth: usize, default_fan_out: usize) -> Self {
        let milliseconds = limits.milliseconds.unwrap_or(DEFAULT_MILLISECONDS).min(MOST_MILLISECONDS);
        Self {
            graph,
            depth: limits.depth.unwrap_or(default_depth).min(MOST_DEPTH),
            fan_out: limits.fan_out.unwrap_or(default_fan_out).clamp(1, MOST_FAN_OUT),
            deadline: Instant::now() + Duration::from_millis(milliseconds),
            cut: None,
        }
    }

    fn is_out_of_time(&self) -> bool {
        Instant::now() >= self.deadline
    }

    /// As many of a node's edges as may be followed, with their other ends.
    fn edges_of(&mut self, node: &Node) -> Result<Vec<(Edge, Node)>> {
        if node.degree > self.fan_out as i64 {
            self.cut = Some(Cut::FanOut);
        }
        self.graph.edges_around(node.id, EdgeCursor::START, self.fan_out)
    }

    fn walk(&mut self, start: &Node) -> Result<Vec<Hop>> {
        let mut reached = HashSet::from([start.id]);
        let mut expanded = HashSet::new();
        let mut frontier = vec![start.clone()];
        let mut hops = Vec::new();
        for _ in 0..self.depth {
            for node in mem::take(&mut frontier) {
                let is_full = hops.len() >= MOST_EDGES;
                if is_full || self.is_out_of_time() {
                    self.cut = Some(if is_full { Cut::Size } else { Cut::Time });
                    return Ok(hops);
                }
                for (edge, other) in self.edges_of(&node)? {
                    // The other end has had its turn to list this edge.
                    if expanded.contains(&other.id) {
                        continue;
                    }
                    if reached.insert(other.id) {
                        frontier.push(other.clone());
                    }
                    hops.push(Hop { edge, from: node.clone(), to: other });
                }
                expanded.insert(node.id);
            }
        }
        Ok(hops)
    }

    /// Searches from both ends, and always from the one with less to read. Empty if there is no path within the limits.
    fn shortest_path(&mut self, from: &Node, to: &Node) -> Result<Vec<Hop>> {
        if from.id == to.id {
            return Ok(Vec::new());
        }
        let mut forward = Side::at(from);
        let mut backward = Side::at(to);
        for _ in 0..self.depth {
            let meeting = if backward.edges_to_read() < forward.edges_to_read() {
                self.advance(&mut backward, &forward)?
            } else {
                self.advance(&mut forward, &backward)?
            };
            if let Some(meeting) = meeting {
                let mut hops = forward.way_back_from(meeting);
                hops.reverse();
                hops.extend(backward.way_back_from(meeting));
                return Ok(hops);
            }
        }
        if self.is_out_of_time() {
            self.cut = Some(Cut::Time);
        } else if !forward.frontier.is_empty() && !backward.frontier.is_empty() {
            self.cut = Some(Cut::Depth);
        }
        Ok(Vec::new())
    }

    /// Takes one side a step further, and stops at the first node that the opposite side has reached.
    fn advance(&mut self, side: &mut Side, opposite: &Side) -> Result<Option<NodeId>> {
        for node in mem::take(&mut side.frontier) {
            if self.is_out_of_time() {
                break;
            }
            for (edge, other) in self.edges_of(&node)? {
                let id = other.id;
                if let Entry::Vacant(way) = side.reached_by.entry(id) {
                    way.insert(Some(Hop { edge, from: node.clone(), to: other.clone() }));
                    side.frontier.push(other);
                }
                if opposite.reached_by.contains_key(&id) {
                    return Ok(Some(id));
                }
            }
        }
        Ok(None)
    }
}

/// The search for a path from one of its ends.
struct Side {
    /// How each node was first reached. The end itself has None.
    reached_by: HashMap<NodeId, Option<Hop>>,
    frontier: Vec<Node>,
}

impl Side {
    fn at(end: &Node) -> Self {
        Self { reached_by: HashMap::from([(end.id, None)]), frontier: vec![end.clone()] }
    }

    fn edges_to_read(&self) -> i64 {
        self.frontier.iter().map(|node| node.degree).sum()
    }

    /// The hops from a node back to this side's end.
    fn way_back_from(&self, mut node: NodeId) -> Vec<Hop> {
        let mut hops = Vec::new();
        while let Some(Some(hop)) = self.reached_by.get(&node) {
            node = hop.from.id;
            hops.push(hop.clone());
        }
        hops
    }
}

impl LiveGraph<'_> {
    /// Everything within a few steps of a node, breadth first.
    pub fn walk(&self, name: &str, limits: Limits) -> Result<Subgraph> {
        let graph = self.graph()?;
        let mut traversal = Traversal::new(&graph, limits, WALK_DEPTH, WALK_FAN_OUT);
        let start = self.node_called(&graph, name)?;
        let hops = traversal.walk(&start)?;
        self.subgraph(start, hops, traversal.cut)
    }

    /// A shortest path between two nodes.
    pub fn path(&self, from: &str, to: &str, limits: Limits) -> Result<Subgraph> {
        let graph = self.graph()?;
        let mut traversal = Traversal::new(&graph, limits, PATH_DEPTH, PATH_FAN_OUT);
        let from = self.node_called(&graph, from)?;
        let to = self.node_called(&graph, to)?;
        let hops = traversal.shortest_path(&from, &to)?;
        self.subgraph(from, hops, traversal.cut)
    }

    /// One snapshot serves all the look-ups, each of which would otherwise take the record's locks again.
    fn subgraph(&self, start: Node, hops: Vec<Hop>, cut: Option<Cut>) -> Result<Subgraph> {
        self.store.record.snapshot(|| {
            let start = self.node_view(start)?;
            let edges = hops.into_iter().map(|hop| self.edge_view(&hop.edge, hop.from, hop.to));
            Ok(Subgraph { start, edges: edges.collect::<Result<_>>()?, cut: cut.map(Into::into) })
        })
    }
}
