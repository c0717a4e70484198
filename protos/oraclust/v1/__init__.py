"""The protocol: `.proto` files, and the code that scripts/generate makes from them."""
