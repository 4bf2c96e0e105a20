"""Running schedules: a scheduler that watches the store, and a process for each firing."""
