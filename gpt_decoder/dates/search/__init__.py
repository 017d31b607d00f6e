"""Finding the dates of a long text. Plain code proposes the places, and the model reads each one."""
