//! SVG's markup.

use serde_json::Value;

/// Text that stays text, in an element or an attribute.
pub(crate) fn escaped(text: &str) -> String {
    let text = text.replace(|letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}'), " ");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// An element whose attributes are the fields of some JSON objects. `contents` is markup.
pub(crate) fn element(name: &str, attributes: &[&Value], contents: &str) -> String {
    let fields = attributes.iter().filter_map(|object| object.as_object()).flatten();
    let attribute = |(name, value): (&String, &Value)| match value {
        Value::String(text) => format!(" {name}=\"{}\"", escaped(text)),
        number => format!(" {name}=\"{}\"", (100.0 * number.as_f64().unwrap_or_default()).round() / 100.0),
    };
    format!("<{name}{}>{contents}</{name}>\n", fields.map(attribute).collect::<String>())
}
