//! The scenarios that must give the same rows and exit statuses on a disk and in a bucket. Each is written once,
//! against a [`Place`](crate::place::Place), and becomes two tests here. A scenario that is not listed is dead code,
//! which the linter refuses.

macro_rules! on_both_stores {
    ($($topic:ident: [$($scenario:ident,)*],)*) => {$(
        mod $topic {$(
            mod $scenario {
                use crate::{place::Store, $topic::$scenario};

                #[test]
                fn on_a_disk() {
                    $scenario(&Store::Disk);
                }

                #[test]
                #[ignore = "needs minio"]
                fn in_a_bucket() {
                    $scenario(&Store::bucket());
                }
            }
        )*}
    )*};
}

on_both_stores! {
    accept: [
        a_move_out_of_the_path_is_settled_by_naming_where_it_went,
        what_does_not_match_at_the_new_place_stays_missing,
        a_move_takes_a_path_that_is_gone_and_a_file_that_is_nobodys_heir,
        a_folder_from_which_everything_is_gone_takes_a_yes,
        a_list_that_names_nothing_is_unchecked_until_it_is_accepted,
    ],
    baselines: [
        a_bag_that_loses_its_records_is_not_passed_over,
        a_tar_is_missing_if_its_zip_is_gone_or_wrong,
        a_source_is_not_retired_if_its_zip_does_not_stand_in_for_it,
        a_change_is_named_until_it_is_accepted,
        damage_is_never_a_baseline,
        packages_that_swap_names_are_both_changed,
        a_move_keeps_the_history_also_on_the_way_back,
        two_copies_stay_two,
        one_arrival_accounts_for_one_of_two_vanished_copies,
        a_package_is_missing_until_its_removal_is_accepted,
    ],
    between_stores: [
        repack_proves_its_zips_and_hands_the_duty_to_them,
        pack_makes_a_data_package_or_a_bag,
        a_move_to_the_other_store_is_settled_by_accept,
        baselines_follow_a_collection_to_the_other_store,
        status_and_compare_take_a_copy_in_each_store,
        copy_makes_a_replica_and_replaces_nothing_unasked,
        repair_puts_back_what_is_damaged_or_missing,
        dispose_deletes_only_what_is_proven_to_be_kept,
    ],
    catalogue: [
        the_search_finds_the_same_with_and_without_the_cache,
        a_package_that_cannot_be_read_is_never_hidden,
        words_match_in_any_order_across_the_path_the_tags_and_one_member,
    ],
    compare: [
        each_difference_is_named,
        the_records_tell_the_good_copy,
        a_loose_file_beside_the_only_package_is_not_overlooked,
        the_shards_together_give_the_rows_of_one_run,
        collections_are_paired_by_name_and_then_by_content,
        what_cannot_be_read_to_its_end_is_never_the_same,
        a_copy_whose_container_is_damaged_is_not_the_same,
        the_baseline_of_either_side_tells_the_good_copy,
        each_member_has_its_own_good_side,
        no_side_is_named_if_both_may_be_right,
    ],
    failures: [
        a_failure_outlives_its_record_until_it_passes,
        accept_clears_a_failure_only_once_its_record_is_corrected_or_gone,
        a_manifest_that_is_written_anew_hides_no_failure,
        bytes_that_were_taken_in_good_faith_give_way_to_those_that_the_list_has,
        a_failure_that_another_command_found_is_kept_too,
        a_failure_survives_a_merge_with_a_ledger_that_never_saw_it,
        what_a_list_named_stays_missing_when_the_list_is_lost_too,
        cat_extract_compare_and_pack_hold_what_they_read_to_the_baseline,
        a_profile_is_not_held_against_a_later_audit,
        a_tar_that_may_be_cut_is_not_laundered_by_a_migration,
        a_restored_file_passes_however_its_record_spells_its_name,
    ],
    find: [
        a_name_is_found_with_and_without_the_catalogue,
        a_phrase_is_found_in_every_container_and_in_loose_files,
        what_cannot_be_searched_is_never_said_to_hold_nothing,
        what_is_read_is_held_to_the_baseline,
        duplicates_are_the_same_from_the_ledger_and_from_reading,
        replicas_are_no_duplicates,
        extract_takes_globs_and_prefers_an_exact_name,
    ],
    loose: [
        a_loose_file_gets_a_row_only_when_it_fails,
        a_folder_of_nothing_but_new_files_exits_3_once,
        a_schedule_and_shards_take_loose_files_too,
        compare_takes_loose_files,
        loose_files_that_are_bagged_in_place_are_handed_over_unless_they_have_changed,
        a_folder_inside_a_known_package_is_held_to_that,
        what_is_excluded_is_outside_every_rule_and_is_counted,
        nothing_is_excluded_from_a_package,
    ],
    losses: [
        the_zip_carries_the_duty_once_its_source_is_retired,
        an_audit_of_a_replica_erases_no_loss,
        a_move_within_a_path_is_settled_for_every_folder,
        a_package_that_went_out_and_came_back_is_not_missing_where_it_stayed,
        one_file_is_the_heir_of_one_package_also_across_shards,
        an_old_namesake_hides_no_absence,
        a_list_may_be_added_to_after_a_file_that_it_names_has_moved,
        a_source_is_not_retired_against_another_sources_zip,
        a_source_is_not_retired_against_a_zip_that_has_rotted,
        a_migration_is_done_again_from_its_accepted_source,
        nothing_else_is_written_to_a_known_path_that_is_absent,
        a_vacated_path_is_new,
        a_folder_that_is_empty_or_gone_keeps_its_rows_and_gets_one_advice,
    ],
    machines: [
        shards_cover_a_collection_once_wherever_it_is_mounted,
        shards_check_against_the_main_baselines,
        a_copy_in_another_share_does_not_hide_a_loss,
        a_change_that_was_migrated_without_baselines_does_not_go_quiet,
    ],
    mutual_repair: [
        each_copy_is_mended_from_the_others_in_one_report,
        a_copy_that_cannot_be_used_fails_the_run_and_stops_no_other,
        a_path_is_mended_from_the_other_copies_and_they_stay_as_they_are,
    ],
    outside: [
        an_archive_is_found_under_another_spelling_of_its_name,
        a_list_may_be_named_after_its_archive_less_the_extension,
        lists_may_lie_in_a_folder_of_their_own,
        loose_files_that_a_list_names_get_a_row_if_they_fail,
        a_list_above_unpacked_packages_covers_their_members,
        a_list_that_is_lost_fails_the_packages_below_it,
        what_only_a_list_named_is_no_longer_missing_once_the_list_is_corrected,
        an_archive_that_a_list_names_is_missing_until_that_is_accepted,
        a_list_that_still_names_a_migrated_tar_makes_nothing_missing,
        a_list_of_members_makes_nothing_missing,
        a_receipt_without_its_zip_makes_it_missing,
        the_order_and_the_form_of_the_paths_hide_no_failure,
        a_lost_file_is_missing_whatever_became_of_its_neighbours,
        a_zip_takes_the_place_of_its_own_source_only,
        a_name_that_is_there_by_chance_does_not_turn_a_list_of_members,
        many_faulty_lists_give_each_package_few_findings,
        a_file_with_a_record_of_its_own_does_not_stand_in_for_a_lost_one,
        a_list_that_shares_an_archives_stem_may_be_about_other_files,
        paths_may_start_in_a_folder_beside_the_list,
        more_loss_never_gives_a_pass,
        a_namesake_is_not_blamed_for_a_loss,
        a_file_under_other_folders_is_tied_by_its_digest_to_one_line,
        a_lost_folder_is_not_matched_to_its_twins,
        a_file_that_fails_its_only_checksum_is_damaged,
        a_file_that_only_has_a_lists_name_is_content_where_a_record_vouches_for_it,
    ],
    premis: [
        every_job_tells_its_events_as_history_does,
        events_that_no_ledger_holds_say_so_and_have_the_same_paths,
    ],
    relocations: [
        a_remount_holds_everything_to_its_old_baseline,
        a_remount_is_found_whatever_reads_it_first,
        a_remount_is_found_by_a_package_that_was_also_renamed,
        a_replica_excuses_no_loss_in_a_remount,
        a_collection_may_be_shared_out_among_new_folders,
    ],
    schedule: [
        due_takes_the_new_and_the_failed,
        the_oldest_goes_first,
        what_is_left_over_is_counted_and_is_no_pass,
        a_copy_that_was_left_over_does_not_hide_a_loss,
    ],
    status: [
        what_a_list_names_and_an_unmounted_disk_are_gone,
        a_loose_file_counts_and_has_a_row_only_if_it_needs_attention,
        a_hidden_file_that_a_list_names_counts_only_while_it_fails,
        a_copy_that_has_failed_does_not_count_until_it_passes,
        wrong_bytes_that_any_command_has_read_are_no_good_copy,
        a_folder_that_was_disposed_of_is_in_order,
        the_shards_share_the_rows_and_count_all_copies,
    ],
    stores: [
        every_standard_is_judged_in_every_container,
        every_container_shows_a_flipped_bit_a_cut_and_an_empty_file,
        every_container_is_listed_shown_and_unpacked,
        every_form_of_a_path_means_the_same_packages,
        odd_names_are_kept_as_they_are,
        a_new_version_of_the_same_size_is_due_and_is_listed_afresh,
        every_format_spells_a_path_as_it_was_given,
        a_summary_counts_requests_and_bytes_only_for_a_bucket,
        a_plan_gives_the_free_space_only_of_a_disk,
    ],
    unpack: [
        every_container_gives_back_its_members,
        a_mismatch_is_loud_and_never_gets_the_members_name,
        a_damaged_member_is_kept_beside_one_that_has_its_marked_name,
    ],
}
