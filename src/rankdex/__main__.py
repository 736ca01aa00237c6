from rankdex.cli.main import main

main()
