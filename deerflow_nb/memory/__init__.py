"""What is remembered across notebooks. `keeper.Memory` is the way in."""
