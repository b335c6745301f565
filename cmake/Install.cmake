# `cmake --install`: the executables, and the kit for plugins and for programs that link the compiler.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME kit)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/tac-opt)
set(include_dir ${CMAKE_INSTALL_INCLUDEDIR}/tac-opt)

# A plugin links to nothing: its symbols are in the executable that loads it.
add_library(tac_plugin_kit INTERFACE)
add_library(tac-opt::plugin ALIAS tac_plugin_kit)
target_compile_features(tac_plugin_kit INTERFACE cxx_std_20)
# Assertions would change the layout of LLVM's classes.
target_compile_definitions(tac_plugin_kit INTERFACE NDEBUG)
target_compile_options(tac_plugin_kit INTERFACE -fno-exceptions)
target_include_directories(tac_plugin_kit INTERFACE $<INSTALL_INTERFACE:${include_dir}>)
target_link_libraries(tac_driver INTERFACE $<INSTALL_INTERFACE:tac-opt::plugin>)
set_target_properties(tac_plugin_kit PROPERTIES EXPORT_NAME plugin)
set_target_properties(tac_driver PROPERTIES EXPORT_NAME driver)

get_property(libraries GLOBAL PROPERTY TAC_LIBRARIES)
install(TARGETS tac-opt tac-study tac-translate tac_plugin_kit ${libraries} EXPORT tac-opt-targets
        RUNTIME COMPONENT executables
        ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}/tac-opt)
install(TARGETS tac-opt-plugin-host tac-run RUNTIME COMPONENT executables)
install(EXPORT tac-opt-targets NAMESPACE tac-opt:: DESTINATION ${package_dir})
install(DIRECTORY ${TAC_FOLDERS} ${TAC_GENERATED_DIR}/ DESTINATION ${include_dir}
        FILES_MATCHING PATTERN *.h PATTERN *.h.inc PATTERN schema EXCLUDE)
install(DIRECTORY configs/ DESTINATION ${CMAKE_INSTALL_DATADIR}/tac-opt)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)

configure_package_config_file(cmake/tac-opt-config.cmake.in tac-opt-config.cmake
                              INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(tac-opt-config-version.cmake COMPATIBILITY AnyNewerVersion)
configure_file(cmake/compiler.cmake.in compiler.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tac-opt-config.cmake
              ${PROJECT_BINARY_DIR}/tac-opt-config-version.cmake cmake/StaticMLIR.cmake
        DESTINATION ${package_dir})
install(FILES ${PROJECT_BINARY_DIR}/compiler.cmake DESTINATION ${CMAKE_INSTALL_DATADIR}/tac-opt)
