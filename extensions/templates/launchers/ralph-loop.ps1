# {{mark}} --powershell. Further flags may be given to this script.
$ErrorActionPreference = 'Stop'
$loopArguments = @('loop') + @($args | ForEach-Object { "$_" }) + @({{args}})
Push-Location -LiteralPath $PSScriptRoot
try {
  # As JSON, because PowerShell before 7.3 and npm's .cmd shims both mangle quotes in arguments.
  $env:RALPH_ARGUMENTS = ConvertTo-Json -Compress -InputObject $loopArguments
  $ErrorActionPreference = 'Continue'
  & (Get-Command ralph -ErrorAction Stop)
  exit $LASTEXITCODE
} finally {
  $env:RALPH_ARGUMENTS = $null
  Pop-Location
}
