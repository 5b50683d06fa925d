"""What tests and benchmarks both need: real servers, rigs, scenes and scoring."""
