//! ONNX, opset 13, written directly as protobuf. The field numbers are those of `onnx.proto`.

use super::blob::push_words;
use super::device::{Device, Precision};
use crate::error::Result;
use crate::json::to_json;
use crate::model::Model;
use crate::network::{Activation, Layer};

const FLOAT: usize = 1;
const INT32: usize = 6;

impl Model {
    /// An ONNX model in float32, scaling included, from `inputs` to `outputs`, each [rows, columns].
    pub fn to_onnx(&self) -> Result<Vec<u8>> {
        let device = Device::new(self, Precision::Float)?;
        // Refuses a network whose sums overflow.
        device.unit_numbers()?;
        let mut model = Message::default();
        let (ir_version, producer_name, graph, opset_import, metadata_props) = (1, 2, 7, 8, 14);
        model.number(ir_version, 7).bytes(producer_name, b"mlp-retrain").bytes(graph, &build_graph(&device).0);
        model.bytes(opset_import, &Message::default().number(2, 13).0);
        for (key, names) in [("input_names", self.input_names()), ("target_names", self.target_names())] {
            if let Some(names) = names {
                let json = to_json(&names);
                model.bytes(metadata_props, &Message::default().text(1, key).text(2, &json).0);
            }
        }
        Ok(model.0)
    }
}

fn build_graph(device: &Device) -> Message {
    let (inputs, outputs) = (device.input_scaling.len(), device.outputs().len());
    let mut graph = Graph::default();
    let scaled = graph.scale("inputs".into(), &["Sub", "Sub", "Div"], device.input_scaling.as_flattened());
    graph.add_group(scaled, inputs);

    let mut weights = &device.weights[..];
    for Layer { from, units, activation } in &device.layers {
        // Runtimes differ on empty tensors, so a unit with no sources reads an input with a weight of 0.
        let sources = if from.is_empty() { &[0][..] } else { from };
        let (mut matrix, mut biases) = (vec![0.0; units * sources.len()], Vec::new());
        for unit in 0..*units {
            (0..from.len()).for_each(|place| matrix[place * units + unit] = weights[place]);
            biases.push(weights[from.len()]);
            weights = &weights[from.len() + 1..];
        }
        let operands =
            [graph.select(sources), graph.floats(&[sources.len(), *units], &matrix), graph.floats(&[*units], &biases)];
        let sums = graph.node("Gemm", &operands);
        let operator = match activation {
            Activation::Sigmoid => "Sigmoid",
            Activation::Tanh => "Tanh",
            Activation::Softplus => "Softplus",
            Activation::Relu => "Relu",
            Activation::Linear | Activation::Softmax => "Identity",
        };
        let values = graph.node(operator, &[sums]);
        graph.add_group(values, *units);
    }

    let mut values = graph.select(device.outputs());
    if device.has_softmax() {
        values = graph.node("Softmax", &[values]);
    }
    let scaling: Vec<_> = device.target_scaling.iter().map(|&[offset, scale]| [scale, offset]).collect();
    values = graph.scale(values, &["Mul", "Add"], scaling.as_flattened());
    graph.named_node("Identity", &[values], "outputs");
    let (name, input, output) = (2, 11, 12);
    graph
        .message
        .text(name, "model")
        .bytes(input, &port("inputs", inputs).0)
        .bytes(output, &port("outputs", outputs).0);
    graph.message
}

/// A `ValueInfoProto` for floats, in any number of rows.
fn port(name: &str, columns: usize) -> Message {
    let [mut shape, mut tensor, mut port] = <[Message; 3]>::default();
    shape.bytes(1, &Message::default().text(2, "rows").0).bytes(1, &Message::default().number(1, columns).0);
    tensor.number(1, FLOAT).bytes(2, &shape.0);
    port.text(1, name).bytes(2, &Message::default().bytes(1, &tensor.0).0);
    port
}

/// A `GraphProto` under way. Its methods return the name of the tensor that they add.
#[derive(Default)]
struct Graph {
    message: Message,
    /// The tensor and the width of the scaled inputs, then of each layer.
    groups: Vec<(String, usize)>,
    /// Each network node's group, and its column there.
    places: Vec<(usize, usize)>,
}

impl Graph {
    fn add_group(&mut self, tensor: String, width: usize) {
        (0..width).for_each(|column| self.places.push((self.groups.len(), column)));
        self.groups.push((tensor, width));
    }

    /// The given network nodes as columns.
    fn select(&mut self, nodes: &[usize]) -> String {
        let (mut parts, mut columns, mut width, mut last_group, mut start) = (vec![], vec![], 0, usize::MAX, 0);
        for &node in nodes {
            let (group, column) = self.places[node];
            if group != last_group {
                parts.push(self.groups[group].0.clone());
                (last_group, start) = (group, width);
                width += self.groups[group].1;
            }
            columns.push(start + column);
        }
        let joined = if parts.len() == 1 { parts.swap_remove(0) } else { self.node("Concat", &parts) };
        if columns.iter().copied().eq(0..width) {
            return joined;
        }
        let mut bytes = Vec::new();
        push_words(&mut bytes, &columns);
        let indices = self.constant(INT32, &[columns.len()], &bytes);
        self.node("Gather", &[joined, indices])
    }

    /// Applies the operators in turn. `operands` holds, column by column, a number for each.
    fn scale(&mut self, mut tensor: String, operators: &[&str], operands: &[f64]) -> String {
        for (step, operator) in operators.iter().enumerate() {
            let values: Vec<f64> = operands.chunks_exact(operators.len()).map(|column| column[step]).collect();
            let operand = self.floats(&[values.len()], &values);
            tensor = self.node(operator, &[tensor, operand]);
        }
        tensor
    }

    /// The message only grows, so its length is a name not yet used.
    fn fresh_name(&self) -> String {
        format!("t{}", self.message.0.len())
    }

    fn node(&mut self, operator: &str, inputs: &[String]) -> String {
        let name = self.fresh_name();
        self.named_node(operator, inputs, &name);
        name
    }

    fn named_node(&mut self, operator: &str, inputs: &[String], name: &str) {
        let (mut node, input, output, op_type, attribute) = (Message::default(), 1, 2, 4, 5);
        for tensor in inputs {
            node.text(input, tensor);
        }
        node.text(output, name).text(op_type, operator);
        if matches!(operator, "Concat" | "Gather") {
            // An attribute of type INT, with the value 1.
            node.bytes(attribute, &Message::default().text(1, "axis").number(3, 1).number(20, 2).0);
        }
        self.message.bytes(1, &node.0);
    }

    fn floats(&mut self, shape: &[usize], values: &[f64]) -> String {
        self.constant(FLOAT, shape, &Precision::Float.to_bytes(values))
    }

    fn constant(&mut self, kind: usize, shape: &[usize], bytes: &[u8]) -> String {
        let (mut tensor, dims, data_type, name_field, raw_data) = (Message::default(), 1, 2, 8, 9);
        let name = self.fresh_name();
        for &length in shape {
            tensor.number(dims, length);
        }
        self.message.bytes(5, &tensor.number(data_type, kind).text(name_field, &name).bytes(raw_data, bytes).0);
        name
    }
}

/// A protobuf message.
#[derive(Default)]
struct Message(Vec<u8>);

impl Message {
    fn varint(&mut self, mut value: usize) -> &mut Self {
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
        self
    }

    fn number(&mut self, field: usize, value: usize) -> &mut Self {
        self.varint(field << 3).varint(value)
    }

    fn bytes(&mut self, field: usize, bytes: &[u8]) -> &mut Self {
        self.varint(field << 3 | 2).varint(bytes.len()).0.extend_from_slice(bytes);
        self
    }

    fn text(&mut self, field: usize, text: &str) -> &mut Self {
        self.bytes(field, text.as_bytes())
    }
}
