"""Obligations, provers and certificates. The only importer of Z3."""
