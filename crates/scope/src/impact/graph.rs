//! Which tests get to a change, and how near each is.
//!
//! The first is worked out exactly, by carrying each test along every edge. The second is a guess,
//! from how many ways lead from a test to the change, and how short and how sure those are.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::kinship::{Subject, kinship};
use super::language::Role;
use super::layout::Hub;
use super::link::{Edge, Way};
use super::memory::Linked;
use super::summary::{LOAD, Name, Owner, Shape, TESTS, Unit};
use super::{ChangeOf, TestFile, change};

/// The cost of one sure call.
const STEP: u32 = 10;
/// A way counts for its test by `e` to the power of minus its cost over this, so five times less a step.
const DECAY: f64 = 6.0;
/// For so many of the nearest methods, a use of the name is weighed by whether its file knows the class.
const MAX_WEIGHED: usize = 400;
const UNREACHED: u32 = u32::MAX;

/// Which of 512 tests get to a node.
type Tests = [u64; 8];

/// A node that counts as changed.
pub(super) struct Seed<'a> {
    node: u32,
    cost: u32,
    /// The file that it stands in for, if it does.
    name: &'a str,
}

impl<'a> Seed<'a> {
    /// Code that names a changed file.
    pub(super) fn named(node: u32, name: &'a str) -> Self {
        Self { node, cost: STEP, name }
    }

    /// Code that may read one.
    pub(super) fn remote(node: u32, name: &'a str) -> Self {
        Self { node, cost: 8 * STEP, name }
    }
}

pub(super) struct Graph<'a> {
    linked: &'a Linked<'a>,
    /// By node, where its edges start.
    starts: Vec<u32>,
    /// By the node that they lead to.
    edges: Vec<Edge>,
}

/// The nodes that lead to a change.
struct Cone {
    /// The nearest first.
    nodes: Vec<u32>,
    /// By file: how much leads from it to the change, and the cost and the far end of its best edge.
    scores: Vec<(f64, u32, u32)>,
}

impl<'a> Graph<'a> {
    pub(super) fn new(linked: &'a Linked<'a>) -> Self {
        let count = linked.layout.hub(Hub::Word(linked.names.texts.len() as Name)) as usize;
        let (all, mut starts) = (|| linked.edges.iter().flatten(), vec![0_u32; count + 1]);
        all().for_each(|it| starts[it.to as usize] += 1);
        (1..=count).for_each(|at| starts[at] += starts[at - 1]);
        let mut edges =
            vec![Edge { to: 0, from: 0, way: Way::Uses, times: 0 }; starts[count] as usize];
        for edge in all() {
            starts[edge.to as usize] -= 1;
            edges[starts[edge.to as usize] as usize] = *edge;
        }
        Self { linked, starts, edges }
    }

    fn leading_to(&self, node: u32) -> &[Edge] {
        &self.edges[self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize]
    }

    fn unit(&self, node: u32) -> Option<(usize, u32, &'a Unit)> {
        let (file, unit) = self.linked.layout.place(node)?;
        Some((file, unit, &self.linked.summaries[file].units[unit as usize]))
    }

    /// A changed unit, and what can fail by that change though the unit never runs.
    pub(super) fn seeds_for(&self, node: u32, changed: &change::Unit) -> Vec<Seed<'static>> {
        let Some((_, _, unit)) = self.unit(node) else { return Vec::new() };
        let is_reshaped = changed.change != ChangeOf::Body || unit.shape != Shape::Function;
        let is_concerned = |it: &&Edge| match it.way {
            Way::Evaluates => is_reshaped,
            Way::Imports => changed.is_withdrawn || unit.shape == Shape::Module,
            // Which methods a class has decides what it can stand for.
            Way::Holds => is_reshaped && self.linked.asks_classes && unit.owner != Owner::None,
            _ => false,
        };
        let others = self.leading_to(node).iter().filter(is_concerned);
        let own =
            Seed { node, cost: if unit.shape == Shape::File { 4 * STEP } else { 0 }, name: "" };
        others.map(|it| Seed::remote(it.from, "")).chain([own]).collect()
    }

    /// The units that use some others, those outside tests first, and then the nearest.
    pub(super) fn users(&self, nodes: &[u32]) -> Vec<u32> {
        let mut users = Vec::new();
        for (&node, edge) in
            nodes.iter().flat_map(|node| self.leading_to(*node).iter().map(move |it| (node, it)))
        {
            let is_own_use = |at: u32| {
                self.unit(at)
                    .is_some_and(|it| it.1 == LOAD && !it.2.uses.is_empty() || it.1 >= TESTS)
            };
            match edge.way {
                Way::Uses | Way::Types if is_own_use(edge.from) => users.push(edge.from),
                Way::Spells => {
                    let touching = self
                        .leading_to(edge.from)
                        .iter()
                        .filter(|it| it.way == self.way_to_word(node));
                    // With few methods of its name, they are likely of one family.
                    let is_only = self.namesakes(edge.from) <= 3;
                    users.extend(
                        touching
                            .map(|it| it.from)
                            .filter(|&it| is_only || self.knows_owner(it, node)),
                    );
                }
                _ => {}
            }
        }
        let placed = |node: u32| self.unit(node).map(|it| &self.linked.layout.files[it.0]);
        let own = nodes.first().and_then(|&it| placed(it));
        let distance = |node: u32| {
            let (user, own) = placed(node).zip(own)?;
            let shared =
                user.path.iter().zip(own.path.iter()).take_while(|it| it.0 == it.1).count();
            Some((user.is_of_tests, Reverse(shared)))
        };
        users.retain(|it| !nodes.contains(it));
        users.sort_by_cached_key(|&it| (distance(it), it));
        users.dedup();
        users
    }

    /// How code usually spells a unit that a word leads to.
    fn way_to_word(&self, node: u32) -> Way {
        let is_requested =
            self.unit(node).is_some_and(|it| matches!(it.2.role, Role::Requested(_)));
        if is_requested { Way::Quotes } else { Way::Touches }
    }

    /// How many methods a word leads to.
    fn namesakes(&self, word: u32) -> u32 {
        let name = self.linked.layout.name_of_hub(word);
        name.and_then(|it| self.linked.words.get(&it)).copied().unwrap_or(1)
    }

    /// Whether the file of some code names the class of a method, or declares the method.
    fn knows_owner(&self, code: u32, method: u32) -> bool {
        let (Some((file, ..)), Some((own, unit, _))) = (self.unit(code), self.unit(method)) else {
            return false;
        };
        let summaries = self.linked.summaries;
        let is_named = |name| summaries[file].paths.iter().any(|it| it.contains(&name));
        file == own || summaries[own].owner_name(unit).is_none_or(is_named)
    }

    /// The test files that get to a seed.
    pub(super) fn tests(&self, seeds: &[Seed], changed: &[Subject]) -> Vec<TestFile> {
        let (layout, cone) = (self.linked.layout, self.cone(seeds));
        let mut places = vec![UNREACHED; self.starts.len()];
        cone.nodes.iter().zip(0..).for_each(|(&node, at)| places[node as usize] = at);
        let is_due = |file: &usize| {
            self.linked.is_test[*file] && places[layout.node(*file, TESTS) as usize] != UNREACHED
        };
        let is_sure = self.needing_no_word(seeds);
        let due = (0..layout.files.len()).filter(is_due);
        let (mut found, due): (Vec<_>, Vec<_>) =
            due.partition(|&it| is_sure[layout.node(it, TESTS) as usize]);
        for files in due.chunks(512) {
            let all = self.carry(&cone.nodes, &places, files, seeds);
            found.extend(
                files
                    .iter()
                    .enumerate()
                    .filter(|it| all[it.0 / 64] >> (it.0 % 64) & 1 == 1)
                    .map(|it| *it.1),
            );
        }
        let file = |file: usize| {
            let (path, (score, _, via)) = (&layout.files[file].path, cone.scores[file]);
            let named = seeds.iter().find(|it| it.node == via && !it.name.is_empty());
            let label = || {
                self.unit(via).map(|it| self.linked.summaries[it.0].label(it.1, self.linked.names))
            };
            let word = || layout.name_of_hub(via).map(|it| self.linked.names.text(it).to_owned());
            let via =
                named.map(|it| it.name.to_owned()).or_else(label).or_else(word).unwrap_or_default();
            TestFile { path: path.to_path_buf(), via, nearness: score * kinship(path, changed) }
        };
        found.into_iter().map(file).filter(|it| it.path.is_file()).collect()
    }

    /// Goes back from the seeds, the cheapest way first.
    fn cone(&self, seeds: &[Seed]) -> Cone {
        let mut costs = vec![UNREACHED; self.starts.len()];
        let mut waiting = BinaryHeap::from_iter(seeds.iter().map(|it| Reverse((it.cost, it.node))));
        let scores = vec![(f64::MIN_POSITIVE, UNREACHED, UNREACHED); self.linked.is_test.len()];
        let (mut cone, mut weighed) = (Cone { nodes: Vec::new(), scores }, 0);
        let mut is_done = vec![false; self.starts.len()];
        let mut files = vec![UNREACHED; self.starts.len()];
        for (file, bounds) in
            self.linked.layout.bases.windows(2).enumerate().filter(|it| self.linked.is_test[it.0])
        {
            files[bounds[0] as usize..bounds[1] as usize].fill(file as u32);
        }
        let note = |cone: &mut Cone, from: u32, cost: u32, times: u8, to: u32| {
            if let Some(score) = cone.scores.get_mut(files[from as usize] as usize) {
                score.0 += f64::from(times).sqrt() * (-f64::from(cost) / DECAY).exp();
                (score.1, score.2) = (score.1, score.2).min((cost, to));
            }
        };
        seeds.iter().for_each(|it| note(&mut cone, it.node, it.cost, 1, it.node));
        while let Some(Reverse((cost, node))) = waiting.pop() {
            if std::mem::replace(&mut is_done[node as usize], true) {
                continue;
            }
            cone.nodes.push(node);
            let mut step = |edge: &Edge, more: u32| {
                let (from, cost) = (edge.from as usize, cost + more);
                if edge.way != Way::Runs && files[from] != files[node as usize]
                    || edge.way == Way::Uses
                {
                    note(&mut cone, edge.from, cost, edge.times, node);
                }
                if cost < costs[from] {
                    costs[from] = cost;
                    waiting.push(Reverse((cost, edge.from)));
                }
            };
            for edge in self.leading_to(node) {
                let more = match edge.way {
                    Way::Types | Way::Evaluates | Way::Imports => continue,
                    Way::Runs => 0,
                    Way::Constructs => STEP / 5,
                    Way::Uses | Way::Touches => STEP,
                    Way::Implies => 2 * STEP,
                    Way::Holds | Way::Exposes => 4 * STEP,
                    Way::Loads | Way::Quotes => 3 * STEP,
                    Way::Opens => 4 * STEP,
                    Way::Spells => {
                        let touching = self.leading_to(edge.from);
                        let doubt = STEP * self.namesakes(edge.from).ilog2() / 2;
                        weighed += 1;
                        let way = (weighed <= MAX_WEIGHED).then(|| self.way_to_word(node));
                        let near = touching
                            .iter()
                            .take_while(|_| way.is_some())
                            .filter(|it| Some(it.way) == way);
                        near.filter(|it| self.knows_owner(it.from, node))
                            .for_each(|it| step(it, STEP + doubt / 4));
                        STEP / 2 + doubt
                    }
                };
                step(edge, more);
            }
        }
        cone
    }

    /// By node, whether it leads to a seed by some way on which no method needs its word. That is
    /// much quicker to find, and in a large project settles most tests.
    fn needing_no_word(&self, seeds: &[Seed]) -> Vec<bool> {
        let (mut found, mut waiting) =
            (vec![false; self.starts.len()], Vec::from_iter(seeds.iter().map(|it| it.node)));
        while let Some(node) = waiting.pop() {
            if !std::mem::replace(&mut found[node as usize], true) {
                let edges = self
                    .leading_to(node)
                    .iter()
                    .filter(|it| it.way.is_enough() && !found[it.from as usize]);
                waiting.extend(edges.map(|it| it.from));
            }
        }
        found
    }

    /// Which of these test files get to a seed, through the nodes of its cone.
    fn carry(&self, nodes: &[u32], places: &[u32], files: &[usize], seeds: &[Seed]) -> Tests {
        // By place, the round in which it last grew.
        let (mut reached, mut grown) =
            (vec![Tests::default(); nodes.len()], vec![0_u32; nodes.len()]);
        for (bit, &file) in files.iter().enumerate() {
            let place = places[self.linked.layout.node(file, TESTS) as usize] as usize;
            reached[place][bit / 64] |= 1 << (bit % 64);
            grown[place] = 1;
        }
        let mut arrived = Tests::default();
        for round in 1.. {
            let mut is_growing = false;
            for (place, &node) in nodes.iter().enumerate().rev() {
                let (mut new, mut holding, mut spelling) = <(Tests, Tests, Tests)>::default();
                for edge in self.leading_to(node) {
                    let all = match edge.way {
                        Way::Holds => &mut holding,
                        Way::Spells => &mut spelling,
                        way if way.is_enough() => &mut new,
                        _ => continue,
                    };
                    let from = places[edge.from as usize] as usize;
                    if grown[from] > 0 && (grown[from] + 1 >= round || !edge.way.is_enough()) {
                        add(all, &reached[from]);
                    }
                }
                add(&mut new, &std::array::from_fn(|at| holding[at] & spelling[at]));
                if add(&mut reached[place], &new) {
                    (grown[place], is_growing) = (round, true);
                }
            }
            seeds
                .iter()
                .for_each(|it| _ = add(&mut arrived, &reached[places[it.node as usize] as usize]));
            if !is_growing
                || arrived.iter().map(|it| it.count_ones() as usize).sum::<usize>() == files.len()
            {
                break;
            }
        }
        arrived
    }
}

/// Whether that added any.
fn add(all: &mut Tests, more: &Tests) -> bool {
    let before = *all;
    all.iter_mut().zip(more).for_each(|(all, more)| *all |= more);
    *all != before
}
