"""The output of Rust's test programs."""
