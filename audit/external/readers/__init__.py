"""Reading files of outputs, in each form in which they are sent."""
