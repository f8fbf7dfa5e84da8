"""How well a method does on patients that it has not seen."""
