//! Value numbering: finds the node that already computes what is asked for.
//!
//! Pure nodes are kept in chains that run through `next`. A node's chain starts at its newest
//! argument, which is usually close by, so a large kernel misses the cache little more than a small
//! one. Leaves, and the later users of a value that has many, are chained by their hash instead.

use super::{Emitter, Node, Opcode, Type, Value};

/// The length of a full chain of users. No chain ever gets shorter.
const MOST_USERS: usize = 4;

#[derive(Clone, Copy)]
enum Chain {
    UsersOf(Value),
    Bucket(usize),
}

enum Search {
    Found(Value),
    Missing { chain_length: usize },
}

impl Emitter<'_> {
    /// An available node equal to this one, or else a new one. Not for leaves.
    pub(crate) fn number(
        &mut self,
        opcode: Opcode,
        ty: Type,
        [a, b, c]: [Value; 3],
        immediates: [u32; 2],
    ) -> Value {
        let mut node = Node::new(opcode, ty, [a, b, c], immediates);
        (node.region, node.origin) = (self.region, self.origin);
        self.number_node(node)
    }

    #[inline(always)]
    fn number_node(&mut self, node: Node) -> Value {
        let [a, b, c] = node.arguments;
        let users = Chain::UsersOf(a.max(b).max(c));
        match self.search(users, &node) {
            Search::Missing { chain_length: MOST_USERS } => self.number_by_hash(node),
            search => self.reuse_or_insert(users, search, node),
        }
    }

    /// An available node that is this operation without immediates, if there is one.
    pub(crate) fn find(
        &mut self,
        opcode: Opcode,
        ty: Type,
        [a, b, c]: [Value; 3],
    ) -> Option<Value> {
        let node = Node::new(opcode, ty, [a, b, c], [0; 2]);
        let search = match self.search(Chain::UsersOf(a.max(b).max(c)), &node) {
            Search::Missing { chain_length: MOST_USERS } => self.search(self.bucket(&node), &node),
            search => search,
        };
        match search {
            Search::Found(equal) => Some(equal).filter(|it| self.is_available(*it)),
            Search::Missing { .. } => None,
        }
    }

    /// Numbers a pure node of another function with these arguments, which give nothing to fold.
    #[inline]
    pub(crate) fn number_as_it_is(&mut self, node: &Node, [mut a, mut b, c]: [Value; 3]) -> Value {
        let commutes = by_opcode!(node, |opcode| -> bool { opcode.row().commutes });
        if commutes & (a > b) & !self.node(b).is(Opcode::Const) {
            (a, b) = (b, a);
        }
        self.number_node(node.moved([a, b, c], self.region))
    }

    #[inline(never)]
    fn number_by_hash(&mut self, node: Node) -> Value {
        let bucket = self.bucket(&node);
        let search = self.search(bucket, &node);
        self.reuse_or_insert(bucket, search, node)
    }

    /// A value that is known on entry, and so available everywhere.
    #[inline]
    pub(crate) fn leaf(&mut self, opcode: Opcode, ty: Type, immediates: [u32; 2]) -> Value {
        let node = Node::new(opcode, ty, [Value::NONE; 3], immediates);
        let bucket = self.bucket(&node);
        match self.search(bucket, &node) {
            Search::Found(equal) => equal,
            Search::Missing { .. } => self.insert(bucket, node),
        }
    }

    #[inline(always)]
    fn bucket(&self, node: &Node) -> Chain {
        const ODD: [u64; 3] = [0x9e37_79b9_7f4a_7c15, 0xc2b2_ae3d_27d4_eb4f, 0xd6e8_feb8_6659_fd93];
        let products = node.key().into_iter().zip(ODD).map(|(word, odd)| word.wrapping_mul(odd));
        let hash = products.fold(0, u64::wrapping_add) >> 32;
        Chain::Bucket(((hash * self.buckets.len() as u64) >> 32) as usize)
    }

    #[inline(always)]
    fn head(&mut self, chain: Chain) -> &mut u32 {
        match chain {
            Chain::UsersOf(value) => &mut self.node_mut(value).last_user,
            Chain::Bucket(bucket) => &mut self.buckets[bucket],
        }
    }

    #[inline(always)]
    fn search(&mut self, chain: Chain, node: &Node) -> Search {
        let (mut candidate, mut chain_length) = (Value(*self.head(chain)), 0);
        while candidate != Value::NONE {
            let other = self.node(candidate);
            if other.key().into_iter().eq(node.key()) {
                return Search::Found(candidate);
            }
            (candidate, chain_length) = (Value(other.next), chain_length + 1);
        }
        Search::Missing { chain_length }
    }

    #[inline(always)]
    fn reuse_or_insert(&mut self, chain: Chain, search: Search, node: Node) -> Value {
        match search {
            Search::Found(equal) if self.is_available(equal) => return equal,
            // Its region has ended for good. Left in, such nodes would pile up.
            Search::Found(ended) => self.remove(chain, ended),
            Search::Missing { .. } => {}
        }
        self.insert(chain, node)
    }

    #[inline(always)]
    fn insert(&mut self, chain: Chain, mut node: Node) -> Value {
        node.next = *self.head(chain);
        let value = self.append(node);
        *self.head(chain) = value.0;
        value
    }

    #[inline]
    fn remove(&mut self, chain: Chain, value: Value) {
        let after = self.node(value).next;
        let mut link = self.head(chain);
        while *link != value.0 {
            let next = Value(*link);
            link = &mut self.node_mut(next).next;
        }
        *link = after;
    }
}
