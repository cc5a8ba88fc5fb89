use provefix_catalog::Class;

fn with_sinks() -> impl Iterator<Item = &'static Class> {
    Class::all().iter().filter(|class| !class.recipe().sinks.is_empty())
}

#[test]
fn whatever_a_recipe_names_is_in_its_folder() {
    for class in with_sinks() {
        let recipe = class.recipe();
        for sink in &recipe.sinks {
            assert!(!sink.forms.is_empty() && sink.forms.iter().all(|name| recipe.forms.contains_key(name)));
            assert!(sink.rules.iter().all(|name| recipe.rules.contains_key(name)), "{}", class.name);
        }
        assert!(recipe.rules.keys().all(|name| recipe.sinks.iter().any(|sink| sink.rules.contains(name))));
        assert!(recipe.forms.values().flat_map(|form| &form.checks).all(|name| !class.file(name).is_empty()));
    }
}

#[test]
fn each_of_eleven_classes_has_ten_probes_and_five_controls() {
    assert_eq!(with_sinks().count(), 11);
    for class in with_sinks() {
        let forms = || class.recipe().forms.values();
        let is_used = |name: &str| forms().flat_map(|form| &form.techniques).any(|own| own.0.is_match(name));
        let probes = class.templates().filter(|(name, _)| is_used(name)).count();
        assert!(probes + forms().map(|form| form.probes.len()).sum::<usize>() >= 10, "{}", class.name);
        for form in forms() {
            let words = if form.control.is_some() { class.controls.len() } else { 0 };
            let archives = if form.archives { class.archive_controls.len() } else { 0 };
            assert!(form.controls.len() + words + archives >= 5, "{}", class.name);
        }
    }
}
