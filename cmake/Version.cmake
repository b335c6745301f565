# The Python package holds the one copy of the version.
file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/../python/tac_opt/__init__.py TAC_VERSION REGEX "^__version__")
string(REGEX MATCH "[0-9.]+" TAC_VERSION "${TAC_VERSION}")
