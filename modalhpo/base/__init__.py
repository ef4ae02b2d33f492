"""What every other folder may use: errors, wording, files, deadlines and amounts."""
