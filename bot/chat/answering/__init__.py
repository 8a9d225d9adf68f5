"""A post's path: record, schedule, reconcile, visit, verdict, answer, steps, deliver."""
