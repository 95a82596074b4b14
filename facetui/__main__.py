from facetui.cli.main import main

main()
