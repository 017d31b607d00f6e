"""Spreadsheets: reading a CSV file or a workbook, and writing a copy of it with the translated dates."""
