"""CSV and Excel exports to FHIR resources, so that the one extractor reads them too."""
