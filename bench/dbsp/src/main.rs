//! One of the benchmark's four pipelines as a circuit of dbsp, on two workers and all in memory.
//!
//! Usage: `dbsp-peer PIPELINE`. Each line of input is a step: pairs of a table and a file of its changed rows. A row is
//! 64-bit integers, of which the last is its weight. The answer is the step's time in seconds, and then the pipeline's
//! row count and checksums so far. Reading the files and adding up the checksums is not timed.

use std::io::stdin;
use std::time::Instant;

use dbsp::typed_batch::IndexedZSetReader;
use dbsp::utils::{Tup2, Tup3, Tup4, Tup5};
use dbsp::{DBSPHandle, OrdZSet, RootCircuit, Runtime, Stream, ZSetHandle, ZWeight};

/// The order, quantity, price in cents, discount in hundredths, and flag.
type Line = Tup5<i64, i64, i64, i64, u8>;
/// The id, customer, day, status, and total in cents.
type Order = Tup5<i64, i64, i32, u8, i64>;
/// The id, name and nation.
type Customer = Tup3<i64, String, i64>;
type Rows<T> = Stream<RootCircuit, OrdZSet<T>>;

/// Adds the last step's output to the count and the checksums, which follow those of bench/workload.py.
type Summarize = Box<dyn Fn(&mut [i128; 4]) + Send>;

const WORKERS: usize = 2;

fn summarize<T>(rows: &Rows<T>, terms: fn(&T) -> [i128; 3]) -> Summarize
where
    T: dbsp::DBData,
{
    // A transaction may take several steps.
    let output = rows.accumulate_output();
    Box::new(move |sums| {
        for (row, (), weight) in output.concat().consolidate().iter() {
            sums[0] += i128::from(weight);
            for (sum, term) in sums[1..].iter_mut().zip(terms(&row)) {
                *sum += term * i128::from(weight);
            }
        }
    })
}

fn revenue(Tup5(_, _, price, discount, _): &Line) -> i64 {
    price * (100 - discount)
}

fn by_flag(lines: &Rows<Line>) -> Summarize {
    let groups = lines
        .flat_map_index(|line| (line.1 > 2).then(|| (Tup2(line.4, line.3), Tup2(line.1, revenue(line)))))
        .aggregate_linear(|Tup2(units, revenue)| Tup3(1_i64, *units, *revenue))
        .map(|(key, sums)| Tup2(*key, *sums));
    summarize(&groups, |&Tup2(Tup2(flag, discount), Tup3(n, units, revenue))| {
        [n * discount, units * i64::from(flag), revenue].map(i128::from)
    })
}

fn by_nation(lines: &Rows<Line>, orders: &Rows<Order>, customers: &Rows<Customer>) -> Summarize {
    let located = orders
        .map_index(|order| (order.1, Tup2(order.0, order.3)))
        .join_index(&customers.map_index(|customer| (customer.0, customer.2)), |_, Tup2(id, status), nation| {
            Some((*id, Tup2(*nation, *status)))
        });
    let groups = lines
        .map_index(|line| (line.0, revenue(line)))
        .join_index(&located, |_, revenue, group| Some((*group, *revenue)))
        .aggregate_linear(|revenue| Tup2(1_i64, *revenue))
        .map(|(key, sums)| Tup2(*key, *sums));
    summarize(&groups, |&Tup2(Tup2(nation, status), Tup2(n, revenue))| {
        [i128::from(n * nation * i64::from(status)), i128::from(revenue) * i128::from(nation + 1), 0]
    })
}

fn named_orders(orders: &Rows<Order>, customers: &Rows<Customer>) -> Summarize {
    let named = orders.map_index(|order| (order.1, Tup3(order.0, order.2, order.4))).join(
        &customers.map_index(|Tup3(id, name, nation)| (*id, Tup2(name.clone(), *nation))),
        |_, Tup3(id, day, total), Tup2(name, nation)| Tup5(*id, *day, *total, name.clone(), *nation),
    );
    summarize(&named, |Tup5(id, _, total, name, nation)| {
        [id * nation, total * (id % 7), name.len() as i64].map(i128::from)
    })
}

fn latest_orders(orders: &Rows<Order>) -> Summarize {
    let latest = orders
        .map_index(|order| (order.1, Tup3(order.2, order.0, order.4)))
        .topk_desc(1)
        .map(|(customer, Tup3(day, id, total))| Tup4(*customer, *id, *day, *total));
    summarize(&latest, |&Tup4(customer, id, _, total)| [id * (customer % 7), total, 0].map(i128::from))
}

struct Inputs {
    lines: ZSetHandle<Line>,
    orders: ZSetHandle<Order>,
    customers: ZSetHandle<Customer>,
}

fn build(pipeline: String) -> (DBSPHandle, (Inputs, Summarize)) {
    Runtime::init_circuit(WORKERS, move |circuit: &mut RootCircuit| {
        let (lines, new_lines) = circuit.add_input_zset();
        let (orders, new_orders) = circuit.add_input_zset();
        let (customers, new_customers) = circuit.add_input_zset();
        let summarize = match pipeline.as_str() {
            "by_flag" => by_flag(&lines),
            "by_nation" => by_nation(&lines, &orders, &customers),
            "named_orders" => named_orders(&orders, &customers),
            "latest_orders" => latest_orders(&orders),
            other => panic!("There is no pipeline {other}."),
        };
        Ok((Inputs { lines: new_lines, orders: new_orders, customers: new_customers }, summarize))
    })
    .expect("the circuit is built")
}

/// Appends the rows of a file in which each has `width` columns before its weight.
fn read<T>(path: &str, width: usize, make: fn(&[i64]) -> T, rows: &mut Vec<Tup2<T, ZWeight>>) {
    let bytes = std::fs::read(path).expect("the file is read");
    let words: Vec<i64> = bytes.chunks_exact(8).map(|word| i64::from_le_bytes(word.try_into().unwrap())).collect();
    rows.extend(words.chunks_exact(width + 1).map(|row| Tup2(make(row), row[width])));
}

fn main() {
    let (mut circuit, (inputs, summarize)) = build(std::env::args().nth(1).expect("a pipeline is named"));
    let mut sums = [0; 4];
    for request in stdin().lines() {
        let request = request.expect("the input is text");
        let (mut lines, mut orders, mut customers) = (Vec::new(), Vec::new(), Vec::new());
        for pair in request.split_terminator('\t').collect::<Vec<_>>().chunks_exact(2) {
            match pair[0] {
                "lines" => read(pair[1], 5, |r| Tup5(r[0], r[1], r[2], r[3], r[4] as u8), &mut lines),
                "orders" => read(pair[1], 5, |r| Tup5(r[0], r[1], r[2] as i32, r[3] as u8, r[4]), &mut orders),
                _ => read(pair[1], 2, |r| Tup3(r[0], format!("Customer {}", r[0]), r[1]), &mut customers),
            }
        }
        let start = Instant::now();
        inputs.lines.append(&mut lines);
        inputs.orders.append(&mut orders);
        inputs.customers.append(&mut customers);
        circuit.transaction().expect("the step is done");
        let seconds = start.elapsed().as_secs_f64();
        summarize(&mut sums);
        println!("{seconds} {} {} {} {}", sums[0], sums[1], sums[2], sums[3]);
    }
}
