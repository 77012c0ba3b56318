"""What a person can ask for from outside the loop: start, steer, undo, retry, commit, prune."""
