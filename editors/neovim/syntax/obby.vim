if exists("b:current_syntax")
  finish
endif

syntax keyword obbyKeyword and assert else for if import in let not obstacle or param
syntax keyword obbyTruth false true
syntax match obbyKind /\v(^|[{,])@1<=\s*\zs<\K\k*\ze(\s+\K\k*)?\s*([{},#"]|$)/
syntax match obbyProperty /\v<\K\k*\ze\s*:/
syntax match obbyFunction /\v<\K\k*\ze\(/
syntax match obbyNumber /\v<\d[0-9_]*(\.\d+)?([eE][-+]?\d+)?\k*/
syntax match obbyComment /#.*/ contains=@Spell
syntax region obbyString start=/"/ skip=/\\./ end=/"\|$/
syntax region obbyBrackets matchgroup=Delimiter start=/[([]/ end=/[)\]]\|\ze[{}]/ contains=TOP,obbyKind

highlight default link obbyKeyword Keyword
highlight default link obbyTruth Boolean
highlight default link obbyKind Type
highlight default link obbyProperty Identifier
highlight default link obbyFunction Function
highlight default link obbyNumber Number
highlight default link obbyComment Comment
highlight default link obbyString String

let b:current_syntax = "obby"
