"""What the readers of JavaScript, Rust and Java share."""
