"""The formats of LibreOffice: .odt, .ods, .odp and .odg, zipped or flat."""
