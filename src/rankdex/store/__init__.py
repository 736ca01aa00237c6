"""What a workspace keeps: data versions, run records and published reports."""
