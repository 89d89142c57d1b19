"""Making a failing call as small and plain as it can be while it still fails."""
