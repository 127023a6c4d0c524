"""From a `Table` of ratings or events to a matrix. Start at `events.read_events`."""
