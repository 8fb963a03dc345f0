"""The retention kind: does memory help an agent keep to what earlier sessions were told?"""
