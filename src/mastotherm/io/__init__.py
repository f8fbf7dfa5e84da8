"""Reading and writing files: images, tables, folder layouts, annotations and archives."""
