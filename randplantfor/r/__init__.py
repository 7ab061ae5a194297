"""What R users bring and take: its files, its former names and a live comparison."""
