"""The what-if page: one offline file, in which a model's JavaScript export drives some controls."""

from glassnet.exporters.what_if.page import render

__all__ = ["render"]
