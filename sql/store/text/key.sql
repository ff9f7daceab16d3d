-- An expression: a hash of some texts. They can hold the separator only inside quotes.
md5(concat_ws(',;', {texts}))
